#include "base/clock.h"
#include "base/number.h"
#include "preset/argv.h"

#define VALUED                                                                              \
	" d delay E scale-summary-mem e scale-task-mem n iterations o sort-override p pid " \
	"U filter-any-user u filter-only-euser "

static void command(int64_t interval_ns, const struct strings *args, struct strings *argv)
{
	argv_add(argv, "top -b -i -w 512 -d");
	/* It reads every process before it sleeps: 6 ms for a hundred of them. */
	argv_add_seconds(argv,
			 argv_faster_ns(interval_ns, clamp64(interval_ns / 5, 20 * MS, SECOND)));
	strings_extend(argv, args);
}

static bool recognise(const struct strings *argv, struct preset_match *match)
{
	struct argv_scan scan = {.argv = argv, .valued = VALUED};

	while (argv_next(&scan))
		if (argv_is(&scan, " d delay "))
			argv_take_interval(&scan, "s", match);
	return argv_find(argv, VALUED, " b batch-mode ") != NULL;
}

const struct preset preset_top = {
	.name = "top",
	.program = "top",
	.package = "procps",
	.summary = "load, CPU, memory and the busy processes",
	.version_flag = "-V",
	.command = command,
	.recognise = recognise,
};
