#include <glob.h>
#include <string.h>

#include "base/memory.h"
#include "base/shell.h"
#include "preset/argv.h"

/* Prints each file whole, under its name. */
#define READER "tail -v -n +1 --"

static void command(int64_t interval_ns, const struct strings *args, struct strings *argv)
{
	(void)interval_ns;
	argv_add(argv, READER);
	if (args->count == 0)
		argv_add(argv, "/proc/stat /proc/loadavg /proc/meminfo /proc/net/dev");
	for (size_t i = 0; i < args->count; i++) {
		glob_t found = {0};

		glob(args->items[i], GLOB_NOCHECK, NULL, &found);
		for (size_t j = 0; j < found.gl_pathc; j++)
			strings_add(argv, found.gl_pathv[j]);
		globfree(&found);
	}
}

static bool recognise(const struct strings *argv, struct preset_match *match)
{
	AUTO_FREE char *line = shell_join(argv);

	(void)match;
	return strstr(line, READER " ") != NULL;
}

const struct preset preset_procfs = {
	.name = "procfs",
	.program = "tail",
	.package = "coreutils",
	.summary = "files of /proc and /sys, chosen with args",
	.is_poll = true,
	.command = command,
	.recognise = recognise,
};
