#include <inttypes.h>
#include <string.h>

#include "base/clock.h"
#include "base/memory.h"
#include "preset/perf.h"
#include "preset/preset.h"

#define VALUED                                                                                \
	" C cpu D delay e event G cgroup I interval-print M metrics o output p pid r repeat " \
	"t tid x field-separator control cputype filter for-each-cgroup interval-count "      \
	"log-fd post pre td-level timeout "

static void command(int64_t interval_ns, const struct strings *args, struct strings *argv)
{
	/* Event names may hold commas. */
	argv_add(argv, "perf stat -a -x ';' -I");
	strings_adopt(argv, xasprintf("%" PRId64, argv_faster_ns(interval_ns, 0) / MS));
	strings_extend(argv, args);
}

static bool recognise(const struct strings *argv, struct command_match *match)
{
	struct argv_scan scan = {.argv = argv, .valued = VALUED};

	if (!argv_next(&scan) || strcmp(scan.value, "stat") != 0)
		return false;
	while (!match->wraps_workload && argv_next(&scan)) {
		match->wraps_workload = !scan.option[0];
		if (argv_is(&scan, " I interval-print "))
			argv_take_interval(&scan, "ms", match);
	}
	return true;
}

const struct preset preset_perf = {
	.name = "perf",
	.program = "perf",
	.package = "linux-perf",
	.summary = "hardware and software event counts",
	.version_flag = "--version",
	.samples_on_stderr = true,
	.pacing = PACING_SLEEP,
	.live_files = COUNTER_PERF,
	.command = command,
	.recognise = recognise,
	.format = &format_perf,
};
