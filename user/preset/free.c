#include "preset/argv.h"

#define VALUED " s seconds c count "

static void command(int64_t interval_ns, const struct strings *args, struct strings *argv)
{
	argv_add(argv, "free -s");
	argv_add_seconds(argv, argv_faster_ns(interval_ns, 0));
	strings_extend(argv, args);
}

static bool recognise(const struct strings *argv, struct preset_match *match)
{
	struct argv_scan scan = {.argv = argv, .valued = VALUED};

	while (argv_next(&scan))
		if (argv_is(&scan, " s seconds "))
			argv_take_interval(&scan, "s", match);
	return true;
}

const struct preset preset_free = {
	.name = "free",
	.program = "free",
	.package = "procps",
	.summary = "memory and swap",
	.version_flag = "--version",
	.command = command,
	.recognise = recognise,
};
