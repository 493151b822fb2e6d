#include <inttypes.h>

#include "base/clock.h"
#include "base/memory.h"
#include "base/number.h"
#include "base/units.h"
#include "preset/preset.h"

static void command(int64_t interval_ns, const struct strings *args, struct strings *argv)
{
	strings_add(argv, "vmstat");
	strings_add(argv, "-n");
	strings_extend(argv, args);
	strings_adopt(argv, xasprintf("%" PRId64, max64(interval_ns / SECOND, 1)));
}

static bool recognise(const struct strings *argv, struct preset_match *match)
{
	for (size_t i = 1; i < argv->count && !match->interval_word; i++) {
		int64_t seconds;

		if (units_parse_integer(argv->items[i], &seconds) == 0 && seconds > 0 &&
		    seconds <= INT32_MAX) {
			match->nominal_ns = seconds * SECOND;
			match->interval_word = (int)i;
		}
	}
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
