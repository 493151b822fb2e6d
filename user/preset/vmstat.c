#include "preset/argv.h"

#define VALUED " S unit p partition "

static void command(int64_t interval_ns, const struct strings *args, struct strings *argv)
{
	argv_add(argv, "vmstat -n");
	strings_extend(argv, args);
	argv_add_whole_seconds(argv, interval_ns);
}

static bool recognise(const struct strings *argv, struct preset_match *match)
{
	argv_find_interval(argv, VALUED, match);
	return true;
}

const struct preset preset_vmstat = {
	.name = "vmstat",
	.program = "vmstat",
	.package = "procps",
	.summary = "processes, memory, paging, interrupts and CPU",
	.version_flag = "--version",
	.command = command,
	.recognise = recognise,
};
