/* The text of --help, from the commands' own declarations. */
#include <string.h>

#include "cli/command.h"

#define WIDTH 80
#define HELP_COLUMN 28

/* Fills the line from `column`, and starts each further line there. */
static void print_wrapped(const char *text, int column, FILE *out)
{
	int used = column;

	while (*text) {
		int length = (int)strcspn(text, " \n");

		if (used > column && used + 1 + length > WIDTH)
			used = fprintf(out, "\n%*s", column, "") - 1;
		used += fprintf(out, "%s%.*s", used > column ? " " : "", length, text);
		for (text += length; *text == ' ' || *text == '\n'; text++)
			if (*text == '\n')
				used = fprintf(out, "\n%*s", column, "") - 1;
	}
	fputc('\n', out);
}

static void print_lines(const char *first, const char *others, const char *text, FILE *out)
{
	for (const char *prefix = first;; prefix = others) {
		int length = (int)strcspn(text, "\n");

		fprintf(out, "%s%.*s\n", prefix, length, text);
		if (!text[length])
			return;
		text += length + 1;
	}
}

static void print_option(const struct option_spec *spec, FILE *out)
{
	AUTO_BUFFER struct buffer help = {0};
	int used = spec->letter ? fprintf(out, "  -%c, ", spec->letter) : fprintf(out, "      ");

	used += fprintf(out, "--%s", spec->name);
	if (spec->argument)
		used += fprintf(out, " %s", spec->argument);
	if (used + 2 > HELP_COLUMN)
		used = fprintf(out, "\n") - 1;
	fprintf(out, "%*s", HELP_COLUMN - used, "");
	buffer_add_text(&help, spec->help);
	if (spec->initial)
		buffer_printf(&help, " (default: %s)", spec->initial);
	print_wrapped(help.data, HELP_COLUMN, out);
}

void command_print_help(const struct command *command, FILE *out)
{
	char first[64];
	char others[64];

	snprintf(first, sizeof(first), "usage: lockstep %s ", command->name);
	snprintf(others, sizeof(others), "       lockstep %s ", command->name);
	print_lines(first, others, command->usage, out);
	fputc('\n', out);
	print_wrapped(command->description, 0, out);
	if (command->options)
		fputs("\noptions:\n", out);
	for (option_tables table = command->options; table && *table; table++)
		for (const struct option_spec *spec = *table; spec->name; spec++)
			print_option(spec, out);
	if (command->examples) {
		fputs("\nexamples:\n", out);
		print_lines("  ", "  ", command->examples, out);
	}
}

void command_print_overview(FILE *out)
{
	fputs("usage: lockstep COMMAND [ARGUMENT...]\n\n"
	      "Makes unmodified monitoring tools sample at the same instants.\n\ncommands:\n",
	      out);
	for (const struct command *each = command_next(NULL); each; each = command_next(each))
		fprintf(out, "  %-10s%s\n", each->name, each->summary);
	fputs("\nexamples:\n"
	      "  sudo lockstep run -o build1 vmstat iostat perf -- make -j8\n"
	      "  lockstep table build1 > build1.csv\n\n"
	      "See lockstep COMMAND --help for a command, and lockstep --version for the "
	      "release.\n",
	      out);
}
