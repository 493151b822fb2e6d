#include <signal.h>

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
	struct sysstat *sysstat = parser->state;

	sysstat_start_timed(parser);
	sysstat->hides_zeros = argv_find(parser->setup.argv, VALUED, " z ") != NULL;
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
	{"*/s|* all|* CPU[0-9]*", 0, TRAIT_BY_UPTIME},
	{0},
};

static const struct format format = SYSSTAT_FORMAT(start, origins);

const struct preset preset_sar = {
	.name = "sar",
	.program = "sar",
	.package = "sysstat",
	.summary = "CPU, context switches, load, memory and network",
	.version_flag = "-V",
	.kick_signal = SIGALRM,
	.kick_target = "sadc",
	.pacing = PACING_ALARM,
	.copies = COUNTER_STAT | COUNTER_UPTIME | COUNTER_VMSTAT | COUNTER_MEMINFO |
		  COUNTER_LOADAVG | COUNTER_DISKSTATS | COUNTER_PRESSURE,
	.live_files = COUNTER_NET,
	.mount_options = " A F ",
	.command = command,
	.recognise = recognise,
	.format = &format,
};
