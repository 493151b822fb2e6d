#include <signal.h>

#include "preset/argv.h"

#define VALUED " P J L w b e "

static void command(int64_t interval_ns, const struct strings *args, struct strings *argv)
{
	argv_add(argv, "atop -P CPU,CPL,MEM,SWP,PAG,PSI,DSK,NET");
	strings_extend(argv, args);
	argv_add_fewer_seconds(argv, interval_ns);
}

static bool recognise(const struct strings *argv, struct preset_match *match)
{
	argv_find_interval(argv, VALUED, match);
	return argv_find(argv, VALUED, " P ") != NULL;
}

const struct preset preset_atop = {
	.name = "atop",
	.program = "atop",
	.package = "atop",
	.summary = "CPU, load, memory, paging, pressure, disks and network",
	.version_flag = "-V",
	.kick_signal = SIGALRM,
	/* Or it would switch on process accounting for the whole machine. */
	.environment = (const char *const[]){"ATOPACCT=", NULL},
	.command = command,
	.recognise = recognise,
};
