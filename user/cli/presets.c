#include <stdlib.h>

#include "base/clock.h"
#include "base/memory.h"
#include "base/shell.h"
#include "cli/command.h"
#include "preset/preset.h"

static void print_preset(const struct preset *preset)
{
	AUTO_STRINGS struct strings argv = {0};
	AUTO_FREE char *path = shell_which(preset->program);
	AUTO_FREE char *line = NULL;
	bool is_poll = preset_command(preset, SECOND, &(struct strings){0}, &argv);

	line = shell_join(&argv);
	printf("%-12s%s\n%12s%s: %s\n", preset->name, preset->summary, "",
	       is_poll ? "polls" : "runs", line);
	if (!path)
		printf("%12snot installed; its package is %s\n", "", preset->package);
	if (preset->untried)
		printf("%12suntried on %s\n", "", preset->untried);
}

static int list_presets(const struct arguments *arguments)
{
	(void)arguments;
	for (const struct preset *const *each = presets; *each; each++)
		print_preset(*each);
	return EXIT_SUCCESS;
}

static const struct command command = {
	.name = "presets",
	.order = 30,
	.usage = "",
	.summary = "list the tools that lockstep knows by name",
	.description = "Lists each preset with the command that it runs at an interval of 1s, and "
		       "says which are not installed.",
	.main = list_presets,
};
COMMAND(command);
