/* The manual pages, from the declarations that --help is made of. */
#include <errno.h>
#include <string.h>

#include "base/log.h"
#include "base/memory.h"
#include "cli/command.h"
#include "config/config.h"
#include "preset/catalog.h"

#define CONFIG_PAGE "config"

struct settings {
	char *output;
};

static const struct option_spec options[] = {
	{"output", 'o', OPTION_TEXT, "DIR", offsetof(struct settings, output),
	 .help = "write every page into this directory"},
	{0},
};

/* roff would turn some of these characters into typographic ones, which a shell doesn't accept. */
static void print_escaped(const char *text, size_t length, FILE *out)
{
	static const char special[] = "\\-'`^~\"";
	static const char *const escapes[] = {"\\e",   "\\-",   "\\(aq", "\\(ga",
					      "\\(ha", "\\(ti", "\\(dq"};

	if (*text == '.')
		fputs("\\&", out);
	for (size_t i = 0; i < length; i++) {
		const char *found = strchr(special, text[i]);

		if (found)
			fputs(escapes[found - special], out);
		else
			fputc(text[i], out);
	}
}

static void print_text(const char *text, FILE *out)
{
	print_escaped(text, strlen(text), out);
}

/* Each line that is not empty, with a request before it. */
static void print_lines(const char *first, const char *others, const char *text, FILE *out)
{
	for (const char *request = first; *text; request = others) {
		size_t length = strcspn(text, "\n");

		fputs(request, out);
		print_escaped(text, length, out);
		fputc('\n', out);
		text += length + strspn(text + length, "\n");
	}
}

static void print_head(const char *name, int section, const char *summary, FILE *out)
{
	AUTO_FREE char *title = xasprintf("lockstep%s%s", *name ? "-" : "", name);

	fprintf(out, ".TH %s %d \"\" \"lockstep " LOCKSTEP_VERSION "\"\n.nh\n.ad l\n.SH NAME\n",
		title, section);
	print_text(title, out);
	print_lines(" \\- ", "", summary, out);
}

static void print_examples(const char *examples, FILE *out)
{
	fputs(".SH EXAMPLES\n", out);
	/* Hanging paragraphs, since a command may be longer than a line. */
	print_lines(".PD 0\n.HP 4\n", ".HP 4\n", examples, out);
	fputs(".PD\n", out);
}

static void print_options(option_tables tables, bool as_keys, FILE *out)
{
	for (; *tables; tables++) {
		for (const struct option_spec *spec = *tables; spec->name; spec++) {
			const char *argument =
				as_keys && !spec->argument ? "no|yes" : spec->argument;

			fputs(".TP\n\\fB", out);
			if (spec->letter)
				fprintf(out, "\\-%c\\fR, \\fB", spec->letter);
			print_text(as_keys ? "" : "--", out);
			print_text(spec->name, out);
			if (argument) {
				fputs(as_keys ? "\\fR = \\fI" : " \\fI", out);
				print_text(argument, out);
			}
			fputs("\\fR\n", out);
			print_lines("", ".br\n", spec->help, out);
			if (spec->initial) {
				AUTO_FREE char *initial = xasprintf("(default: %s)", spec->initial);

				print_lines("", "", initial, out);
			}
		}
	}
}

static void print_command(const struct command *command, FILE *out)
{
	AUTO_FREE char *name = xasprintf(".HP 4\n.B lockstep %s\n", command->name);

	print_head(command->name, 1, command->summary, out);
	fprintf(out, ".SH SYNOPSIS\n%s", name);
	print_lines("", name, command->usage, out);
	print_lines(".SH DESCRIPTION\n", ".PP\n", command->description, out);
	if (command->options) {
		fputs(".SH OPTIONS\n", out);
		print_options(command->options, false, out);
	}
	if (command->examples)
		print_examples(command->examples, out);
	fputs(".SH SEE ALSO\n", out);
	if (command->options == run_options)
		fputs(".BR lockstep\\-" CONFIG_PAGE " (5),\n", out);
	fputs(".BR lockstep (1)\n", out);
}

static void print_overview(FILE *out)
{
	print_head("", 1, "make unmodified monitoring tools sample at the same instants", out);
	fputs(".SH SYNOPSIS\n.B lockstep\nCOMMAND [ARGUMENT...]\n"
	      ".SH DESCRIPTION\n"
	      "lockstep pauses each tool across its own deadline and resumes it so that its sample "
	      "lands on a barrier that all share. It records what the tools print, and gives one "
	      "table with a row for each barrier.\n"
	      ".SH COMMANDS\n",
	      out);
	for (const struct command *each = command_next(NULL); each; each = command_next(each)) {
		fprintf(out, ".TP\n.BR lockstep\\-%s (1)\n", each->name);
		print_lines("", "", each->summary, out);
	}
	fputs(".SH PRESETS\n", out);
	catalog_load_shipped();
	for (size_t i = 0; preset_at(i); i++) {
		print_lines(".TP 17\n.B ", "", preset_at(i)->name, out);
		print_lines("", "", preset_at(i)->summary, out);
	}
	fputs(".SH EXIT STATUS\n"
	      "0 on success, 1 on failure and 2 on bad usage. The exception is\n"
	      ".BR \"lockstep run\" ,\n"
	      "which gives its workload's status, or 125 for a failure of its own.\n",
	      out);
	print_examples("sudo lockstep run -o build1 vmstat iostat perf -- make -j8\n"
		       "lockstep table build1 > build1.csv",
		       out);
	fputs(".SH SEE ALSO\n.BR lockstep\\-" CONFIG_PAGE " (5)\n", out);
}

static void print_config(FILE *out)
{
	print_head(CONFIG_PAGE, 5, "the file that lockstep run --config reads", out);
	fputs(".SH DESCRIPTION\n"
	      "An INI file. The section\n.B [run]\ntakes the long options of\n"
	      ".BR lockstep\\-run (1)\n"
	      "without their dashes, and the command line wins over it. Each section\n"
	      ".BI \"[collector \" NAME ]\n"
	      "declares one collector with the keys below. An unknown key is an error. A section\n"
	      ".BI \"[preset \" NAME ]\n"
	      "defines a preset; docs/presets.md lists its keys.\n"
	      ".SH COLLECTOR KEYS\n",
	      out);
	print_options(collector_options, true, out);
	print_examples("[run]\ninterval = 2s\n[collector disks]\npreset = iostat\n"
		       "[collector load]\npoll = cat /proc/loadavg",
		       out);
	fputs(".SH SEE ALSO\n.BR lockstep (1)\n", out);
}

/* "" is the overview. */
static int print_page(const char *name, FILE *out)
{
	const struct command *command = command_next(NULL);

	while (command && strcmp(command->name, name) != 0)
		command = command_next(command);
	if (command)
		print_command(command, out);
	else if (strcmp(name, CONFIG_PAGE) == 0)
		print_config(out);
	else if (!*name)
		print_overview(out);
	else
		return log_fail(EXIT_USAGE,
				"there is no page '%s'; name a command, or " CONFIG_PAGE, name);
	return EXIT_SUCCESS;
}

static int write_page(const char *directory, const char *name, int section)
{
	AUTO_FREE char *path =
		xasprintf("%s/lockstep%s%s.%d", directory, *name ? "-" : "", name, section);
	FILE *out = fopen(path, "we");

	if (out)
		print_page(name, out);
	if (!out || fclose(out) != 0)
		return log_fail(EXIT_FAILURE, "can't write %s: %s", path, strerror(errno));
	return EXIT_SUCCESS;
}

static int write_pages(const char *directory)
{
	for (const struct command *each = command_next(NULL); each; each = command_next(each))
		if (write_page(directory, each->name, 1) != EXIT_SUCCESS)
			return EXIT_FAILURE;
	return write_page(directory, "", 1) || write_page(directory, CONFIG_PAGE, 5);
}

static int manual(const struct arguments *arguments)
{
	const struct strings *operands = &arguments->operands;
	const struct settings *settings = arguments->settings;

	if (settings->output && operands->count > 0)
		return log_fail(EXIT_USAGE, "--output writes every page, so name none");
	if (settings->output)
		return write_pages(settings->output);
	return print_page(operands->count > 0 ? operands->items[0] : "", stdout);
}

static const struct command command = {
	.name = "manual",
	.order = 900,
	.usage = "[COMMAND|" CONFIG_PAGE "]\n-o DIR",
	.summary = "print a manual page, for man",
	.description = "Prints the page of a command, of the config file or of lockstep itself, "
		       "as roff. These are the pages that make install installs.",
	.examples = "lockstep manual run | man -l -",
	.options = (const struct option_spec *const[]){options, NULL},
	.operands_most = 1,
	.settings_size = sizeof(struct settings),
	.main = manual,
};
COMMAND(command);
