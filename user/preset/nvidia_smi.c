#include <inttypes.h>

#include "base/clock.h"
#include "base/memory.h"
#include "preset/argv.h"

static void command(int64_t interval_ns, const struct strings *args, struct strings *argv)
{
	argv_add(argv,
		 "nvidia-smi --format=csv --query-gpu=index,utilization.gpu,utilization.memory,"
		 "memory.used,power.draw,temperature.gpu,clocks.sm");
	strings_adopt(argv, xasprintf("--loop-ms=%" PRId64,
				      argv_faster_ns(interval_ns, interval_ns / 10) / MS));
	strings_extend(argv, args);
}

static bool recognise(const struct strings *argv, struct preset_match *match)
{
	struct argv_scan scan = {.argv = argv, .valued = " l loop loop-ms i id f d s c o "};
	bool is_dmon = strings_find(argv, "dmon") == 1;
	int milliseconds = strings_find(argv, "-lms");

	match->nominal_ns = is_dmon ? SECOND : 0;
	while (argv_next(&scan))
		if (argv_is(&scan, is_dmon ? " d " : " l loop loop-ms "))
			argv_take_interval(&scan, argv_is(&scan, " loop-ms ") ? "ms" : "s", match);
	/* One dash, but not a group of letters. */
	if (milliseconds > 0 && (size_t)milliseconds + 1 < argv->count)
		argv_take_interval(&(struct argv_scan){.value = argv->items[milliseconds + 1]},
				   "ms", match);
	return is_dmon || argv_find(argv, "", " query-gpu ");
}

const struct preset preset_nvidia_smi = {
	.name = "nvidia-smi",
	.program = "nvidia-smi",
	.package = "nvidia-smi",
	.summary = "utilization, memory, power and temperature of each GPU",
	.untried = "a real GPU",
	.reads_power = true,
	.command = command,
	.recognise = recognise,
};
