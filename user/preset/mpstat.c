#include <signal.h>

#include "preset/preset.h"
#include "preset/sysstat.h"

#define VALUED " I N o P "

static void command(int64_t interval_ns, const struct strings *args, struct strings *argv)
{
	argv_add(argv, "mpstat -P ALL");
	strings_extend(argv, args);
	argv_add_fewer_seconds(argv, interval_ns);
}

static bool recognise(const struct strings *argv, struct command_match *match)
{
	argv_find_interval(argv, VALUED, match);
	return true;
}

static const struct origin origins[] = {
	{"all intr/s|all intr", COUNTER_STAT, TRAIT_BY_UPTIME},
	{"*/s|* intr", COUNTER_INTERRUPTS, TRAIT_BY_UPTIME},
	{NULL, COUNTER_STAT, 0},
};

static const struct format format = {
	SYSSTAT_FORMAT,
	.origins = origins,
	.start = sysstat_start_timed,
};

const struct preset preset_mpstat = {
	.name = "mpstat",
	.program = "mpstat",
	.package = "sysstat",
	.summary = "how each CPU spends its time",
	.version_flag = "-V",
	.kick_signal = SIGALRM,
	.pacing = PACING_ALARM,
	.copies = COUNTER_STAT | COUNTER_UPTIME,
	.command = command,
	.recognise = recognise,
	.format = &format,
};
