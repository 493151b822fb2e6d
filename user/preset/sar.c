#include <signal.h>
#include <string.h>

#include "preset/preset.h"
#include "preset/sysstat.h"

#define VALUED " i j m n P "

static void command(int64_t interval_ns, const struct strings *args, struct strings *argv)
{
	argv_add(argv, "sar -u -w -q -r -n DEV");
	strings_extend(argv, args);
	argv_add_fewer_seconds(argv, interval_ns);
}

static bool recognise(const struct strings *argv, struct command_match *match)
{
	argv_find_interval(argv, VALUED, match);
	return true;
}

static void start(struct parser *parser)
{
	const struct strings *argv = parser->setup.argv;
	struct sysstat *sysstat = parser->state;

	sysstat_start_timed(parser);
	/* With no interval it prints the day's history. Only an interval of 0 is since boot. */
	sysstat->has_history = true;
	sysstat->since_boot = argv->count > 1 && strcmp(argv->items[argv->count - 1], "0") == 0 &&
			      strcmp(argv->items[argv->count - 2], "-P") != 0 &&
			      sysstat->since_boot;
	parser->next_is_since_boot = sysstat->since_boot;
	sysstat->hides_zeros = argv_find(argv, VALUED, " z ") != NULL;
}

static const struct origin origins[] = {
	{" runq-sz", COUNTER_LOADAVG, TRAIT_RUN_QUEUE},
	{" plist-sz| ldavg-*", COUNTER_LOADAVG, 0},
	{" blocked|* %user|* %usr|* %nice|* %sys*|* %iowait|* %steal|* %irq|* %soft|* %g*|* %idle",
	 COUNTER_STAT, 0},
	{" proc/s| cswch/s|sum intr/s", COUNTER_STAT, TRAIT_BY_UPTIME},
	{" kb*| %mem*| %commit| %swp*| %hugused", COUNTER_MEMINFO, 0},
	{" %vmeff", COUNTER_VMSTAT, 0},
	{" pg*/s| pswp*/s| fault/s| majflt/s", COUNTER_VMSTAT, TRAIT_BY_UPTIME},
	{" %scpu*| %[sf]io*| %[sf]mem*", COUNTER_PRESSURE, TRAIT_BY_UPTIME},
	{"* areq-sz|* await", COUNTER_DISKSTATS, 0},
	{"*tps| b*/s|* [rwd]kB/s|* aqu-sz|* %util", COUNTER_DISKSTATS, TRAIT_BY_UPTIME},
	{"* [rt]x*/s|* coll/s|* %ifutil", COUNTER_NET, TRAIT_BY_UPTIME},
	{"*/s|*/s#2|* all|* CPU[0-9]*", 0, TRAIT_BY_UPTIME},
	{0},
};

static const struct format format = {
	SYSSTAT_FORMAT,
	.origins = origins,
	.start = start,
};

const struct preset preset_sar = {
	.name = "sar",
	.program = "sar",
	.kin = "sadf",
	.package = "sysstat",
	.summary = "CPU, context switches, load, memory and network",
	.version_flag = "-V",
	.kick_signal = SIGALRM,
	.kick_target = "sadc",
	.has_sections = true,
	.pacing = PACING_ALARM,
	.copies = COUNTER_STAT | COUNTER_UPTIME | COUNTER_VMSTAT | COUNTER_MEMINFO |
		  COUNTER_LOADAVG | COUNTER_DISKSTATS | COUNTER_PRESSURE,
	.live_files = COUNTER_NET,
	.mount_options = " A F ",
	.command = command,
	.recognise = recognise,
	.format = &format,
};
