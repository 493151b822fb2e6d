#include <stdlib.h>
#include <string.h>

#include "base/clock.h"
#include "base/memory.h"
#include "base/shell.h"
#include "base/text.h"
#include "cli/command.h"
#include "preset/catalog.h"
#include "preset/definition.h"

struct settings {
	struct strings files;
};

static const struct option_spec specs[] = {
	{"presets", 0, OPTION_LIST, "FILE", offsetof(struct settings, files),
	 .help = "also list the presets in this file"},
	{0},
};

static const struct option_spec *const tables[] = {specs, NULL};

static void print_line(const char *name, const char *lead, const char *text)
{
	AUTO_BUFFER struct buffer printable = {0};

	text_add_printable(&printable, text, strlen(text));
	printf("%-11s %s%s\n", name, lead, buffer_text(&printable));
}

static void print_preset(const struct preset *preset)
{
	AUTO_STRINGS struct strings argv = {0};
	AUTO_FREE char *path = preset->program ? shell_which(preset->program) : NULL;
	AUTO_FREE char *line = NULL;
	bool is_poll = preset->is_poll;

	if (preset->definition) {
		line = definition_line(preset->definition, SECOND, NULL, &(int64_t){0});
	} else if (preset->command) {
		is_poll = preset_command(preset, SECOND, &(struct strings){0}, &argv);
		line = shell_join(&argv);
	}
	print_line(preset->name, "", preset->summary);
	if (!preset->program && preset->source)
		print_line("", "is read by lockstep itself", "");
	else if (line)
		print_line("",
			   is_poll              ? "polls: "
			   : preset->is_passive ? "watches: "
						: "runs: ",
			   line);
	else
		print_line("", preset->scrape ? "scrapes: " : "only reads output",
			   preset->scrape ?: "");
	if (!path && line && preset->package)
		print_line("", "not installed; its package is ", preset->package);
	if (preset->untried)
		print_line("", "untried on ", preset->untried);
}

static int list_presets(const struct arguments *arguments)
{
	const struct settings *settings = arguments->settings;

	if (catalog_load(NULL, &settings->files) < 0)
		return EXIT_FAILURE;
	for (size_t i = 0; preset_at(i); i++)
		print_preset(preset_at(i));
	return EXIT_SUCCESS;
}

static const struct command command = {
	.name = "presets",
	.order = 30,
	.usage = "[OPTIONS]",
	.summary = "list the tools that lockstep knows by name",
	.description = "Lists each preset with the command that it runs at an interval of 1s, and "
		       "says which are not installed.",
	.options = tables,
	.settings_size = sizeof(struct settings),
	.main = list_presets,
};
COMMAND(command);
