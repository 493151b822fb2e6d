#include <signal.h>

#include "preset/preset.h"
#include "preset/sysstat.h"

#define VALUED " f g j o "

static void command(int64_t interval_ns, const struct strings *args, struct strings *argv)
{
	argv_add(argv, "iostat -x");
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

	/* Without -z, a device that has no row is not there, and so has no I/O either. */
	sysstat->hides_zeros = true;
	sysstat->since_boot = !argv_find(parser->setup.argv, VALUED, " y ");
	parser->next_is_since_boot = sysstat->since_boot;
}

#define DISKS (COUNTER_DISK | COUNTER_DISKSTATS)

/* Busy time and the queue's length are amounts per second too: milliseconds of them. */
static const struct origin origins[] = {
	{" *", COUNTER_STAT, 0},
	{"*/s|* tps|* %util|* util|* aqu-sz|* avgqu-sz", DISKS, TRAIT_BY_UPTIME},
	{NULL, DISKS, 0},
};

static const struct format format = SYSSTAT_FORMAT(start, origins);

const struct preset preset_iostat = {
	.name = "iostat",
	.program = "iostat",
	.package = "sysstat",
	.summary = "throughput, latency and utilization of each disk",
	.version_flag = "-V",
	.kick_signal = SIGALRM,
	.pacing = PACING_ALARM,
	.copies = COUNTER_STAT | COUNTER_UPTIME | COUNTER_DISKSTATS | COUNTER_DISK,
	.command = command,
	.recognise = recognise,
	.format = &format,
};
