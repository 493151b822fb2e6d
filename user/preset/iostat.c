#include <signal.h>

#include "preset/argv.h"

#define VALUED " f g j o "

static void command(int64_t interval_ns, const struct strings *args, struct strings *argv)
{
	argv_add(argv, "iostat -x");
	strings_extend(argv, args);
	argv_add_fewer_seconds(argv, interval_ns);
}

static bool recognise(const struct strings *argv, struct preset_match *match)
{
	argv_find_interval(argv, VALUED, match);
	return true;
}

const struct preset preset_iostat = {
	.name = "iostat",
	.program = "iostat",
	.package = "sysstat",
	.summary = "throughput, latency and utilization of each disk",
	.version_flag = "-V",
	.kick_signal = SIGALRM,
	.command = command,
	.recognise = recognise,
};
