#include <string.h>

#include "base/clock.h"
#include "base/memory.h"
#include "preset/argv.h"

#define VALUED " c count f filename i interval o options p playback s subsys R runtime sep "

static void command(int64_t interval_ns, const struct strings *args, struct strings *argv)
{
	argv_add(argv, "collectl -P -scdmn -i");
	/* Its schedule is absolute: one that ran faster would slip against the barriers. */
	argv_add_seconds(argv, interval_ns);
	strings_extend(argv, args);
}

static bool recognise(const struct strings *argv, struct preset_match *match)
{
	struct argv_scan scan = {.argv = argv, .valued = VALUED};

	match->nominal_ns = SECOND;
	while (argv_next(&scan)) {
		/* Intervals for processes and sensors may follow, after colons. */
		AUTO_FREE char *first = xstrndup(scan.value, strcspn(scan.value, ":"));
		struct argv_scan part = {.value = first};

		if (argv_is(&scan, " i interval "))
			argv_take_interval(&part, "s", match);
	}
	return true;
}

const struct preset preset_collectl = {
	.name = "collectl",
	.program = "collectl",
	.package = "collectl",
	.summary = "CPU, disk, memory and network totals",
	.version_flag = "-v",
	.command = command,
	.recognise = recognise,
};
