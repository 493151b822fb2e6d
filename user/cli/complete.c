/* Completion for bash, from the declarations that --help is made of. */
#include <stdlib.h>
#include <string.h>

#include "base/number.h"
#include "cli/command.h"
#include "preset/catalog.h"

/* How the help names a value, and the arguments of compgen that list such values. */
static const struct {
	const char *placeholder;
	const char *action;
} actions[] = {
	{"COLLECTOR", "-W \"$presets\""},
	{"PRESET", "-W \"$presets\""},
	{"COMMAND", "-W \"$commands\""},
	{"SOURCE", "-d"},
	{"RUN", "-d"},
	{"DIR", "-d"},
	{"FILE", "-f"},
	{"PATH", "-f"},
};

static const char opening[] =
	"# bash completion for lockstep, written by lockstep complete\n"
	"\n"
	"_lockstep_offer() {\n"
	"\t[[ $1 != -[df] ]] || compopt -o filenames 2>/dev/null\n"
	"\tmapfile -t COMPREPLY < <(compgen \"$@\" -- \"$word\")\n"
	"}\n"
	"\n"
	"_lockstep() {\n"
	"\tlocal word=$2 before=$3 commands presets i\n"
	"\tCOMPREPLY=()\n"
	"\t# bash takes --name=value for three words.\n"
	"\t[[ $word != = ]] || word=\n"
	"\t[[ $before != = ]] || before=${COMP_WORDS[COMP_CWORD - 2]}\n"
	"\tfor ((i = 2; i < COMP_CWORD; i++)); do\n"
	"\t\t[[ ${COMP_WORDS[i]} == -- ]] || continue\n"
	"\t\tif ((i + 1 == COMP_CWORD)); then _lockstep_offer -c; else _lockstep_offer -f; fi\n"
	"\t\treturn\n"
	"\tdone\n";

/* The action for the placeholder that comes first in the text; "" if there is none. */
static const char *action_for(const char *text, size_t length)
{
	const char *first = text + length;
	const char *action = "";

	for (size_t i = 0; i < COUNT_OF(actions); i++) {
		const char *found = strstr(text, actions[i].placeholder);

		if (found && found < first) {
			first = found;
			action = actions[i].action;
		}
	}
	return action;
}

static void print_value(const struct option_spec *spec)
{
	const char *action = action_for(spec->argument, strlen(spec->argument));

	printf("\t\t--%s", spec->name);
	if (spec->letter)
		printf(" | -%c", spec->letter);
	fputs(") ", stdout);
	if (spec->kind == OPTION_CHOICE) {
		fputs("_lockstep_offer -W '", stdout);
		for (const char *each = spec->argument; *each; each++)
			putchar(*each == '|' ? ' ' : *each);
		fputs("'; ", stdout);
	} else if (*action || strcmp(spec->name, "user") == 0) {
		printf("_lockstep_offer %s; ", *action ? action : "-u");
	}
	puts("return ;;");
}

/* Operands are what the usage names before its first option, or after [OPTIONS]. */
static void print_command(const struct command *command)
{
	const char *operands = action_for(command->usage, strcspn(command->usage, "-\n"));

	printf("\t%s)\n\t\tcase $before in\n", command->name);
	for (option_tables table = command->options; table && *table; table++)
		for (const struct option_spec *spec = *table; spec->name; spec++)
			if (spec->argument)
				print_value(spec);
	fputs("\t\tesac\n\t\t", stdout);
	/* Another form of the command may take a file where the first takes a run. */
	if (strcmp(operands, "-d") == 0 && strstr(strchrnul(command->usage, '\n'), "FILE"))
		operands = "-f";
	if (*operands)
		printf("[[ $word == -* ]] || { _lockstep_offer %s; return; }\n\t\t", operands);
	fputs("_lockstep_offer -W '--help", stdout);
	for (option_tables table = command->options; table && *table; table++)
		for (const struct option_spec *spec = *table; spec->name; spec++)
			printf(" --%s", spec->name);
	puts("'\n\t\t;;");
}

static int complete(const struct arguments *arguments)
{
	(void)arguments;
	printf("%s\tcommands='help", opening);
	for (const struct command *each = command_next(NULL); each; each = command_next(each))
		printf(" %s", each->name);
	fputs("'\n\tpresets='", stdout);
	catalog_load_shipped();
	for (size_t i = 0; preset_at(i); i++)
		printf("%s%s", i == 0 ? "" : " ", preset_at(i)->name);
	puts("'\n\t((COMP_CWORD > 1)) || { _lockstep_offer -W \"$commands --help --version\"; "
	     "return; }\n"
	     "\tcase ${COMP_WORDS[1]} in\n"
	     "\thelp) _lockstep_offer -W \"$commands\" ;;");
	for (const struct command *each = command_next(NULL); each; each = command_next(each))
		print_command(each);
	puts("\tesac\n}\n\ncomplete -F _lockstep lockstep");
	return EXIT_SUCCESS;
}

static const struct command command = {
	.name = "complete",
	.order = 910,
	.usage = "",
	.summary = "print the script that completes lockstep's commands in bash",
	.description =
		"Prints the script that make install installs. It completes commands, options, "
		"their values and presets.",
	.examples = "source <(lockstep complete)",
	.main = complete,
};
COMMAND(command);
