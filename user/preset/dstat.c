#include "base/clock.h"
#include "preset/argv.h"

#define VALUED " C D I N S M o output "

static void command(int64_t interval_ns, const struct strings *args, struct strings *argv)
{
	argv_add(argv, "dstat --noupdate --nocolor --noheaders -cdngy");
	strings_extend(argv, args);
	argv_add_whole_seconds(argv, interval_ns);
}

static bool recognise(const struct strings *argv, struct preset_match *match)
{
	match->nominal_ns = SECOND;
	argv_find_interval(argv, VALUED, match);
	return true;
}

const struct preset preset_dstat = {
	.name = "dstat",
	.program = "dstat",
	.package = "dstat",
	.summary = "CPU, disk, network, paging and interrupts",
	.version_flag = "--version",
	.environment = (const char *const[]){"PYTHONUNBUFFERED=1", "PYTHONWARNINGS=ignore", NULL},
	.command = command,
	.recognise = recognise,
};
