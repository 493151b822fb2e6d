#include "base/clock.h"
#include "preset/argv.h"

#define VALUED                                                                                \
	" a add c cpu e enable H hide i interval n num_iterations N header_iterations o out " \
	"s show T TCC "

static void command(int64_t interval_ns, const struct strings *args, struct strings *argv)
{
	argv_add(argv, "turbostat --quiet --interval");
	argv_add_seconds(argv, argv_faster_ns(interval_ns, interval_ns / 20));
	strings_extend(argv, args);
}

static bool recognise(const struct strings *argv, struct preset_match *match)
{
	struct argv_scan scan = {.argv = argv, .valued = VALUED};

	match->nominal_ns = 5 * SECOND;
	while (argv_next(&scan)) {
		/* Given a command, it reports once, when that ends. */
		if (!scan.option[0])
			return false;
		if (argv_is(&scan, " i interval "))
			argv_take_interval(&scan, "s", match);
	}
	return true;
}

const struct preset preset_turbostat = {
	.name = "turbostat",
	.program = "turbostat",
	.package = "linux-cpupower",
	.summary = "frequency, idle states, temperature and power of the processors",
	.untried = "a processor whose model-specific registers can be read",
	.version_flag = "--version",
	.reads_power = true,
	.command = command,
	.recognise = recognise,
};
