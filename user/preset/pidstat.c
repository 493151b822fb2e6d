#include <signal.h>

#include "preset/preset.h"
#include "preset/sysstat.h"

#define VALUED " C G p T "

static void command(int64_t interval_ns, const struct strings *args, struct strings *argv)
{
	argv_add(argv, "pidstat -h -u -r -d");
	argv_add_fewer_seconds(argv, interval_ns);
	strings_extend(argv, args);
}

static bool recognise(const struct strings *argv, struct command_match *match)
{
	struct argv_scan scan = {.argv = argv, .valued = VALUED};

	while (!match->wraps_workload && argv_next(&scan)) {
		match->wraps_workload = argv_is(&scan, " e ");
		if (!scan.option[0] && !match->nominal_ns)
			argv_take_interval(&scan, "s", match);
	}
	return true;
}

/* A process's share of a CPU is an amount per second: ticks. */
static const struct origin origins[] = {{NULL, COUNTER_PROCESS, TRAIT_BY_UPTIME}};

static const struct format format = {
	SYSSTAT_FORMAT,
	.origins = origins,
	.start = sysstat_start_timed,
};

const struct preset preset_pidstat = {
	.name = "pidstat",
	.program = "pidstat",
	.package = "sysstat",
	.summary = "CPU, memory and I/O of each active process",
	.version_flag = "-V",
	.kick_signal = SIGALRM,
	.pacing = PACING_ALARM,
	.copies = COUNTER_STAT | COUNTER_UPTIME | COUNTER_MEMINFO,
	.live_files = COUNTER_PROCESS,
	.command = command,
	.recognise = recognise,
	.format = &format,
};
