#include <errno.h>
#include <stdlib.h>
#include <string.h>

#include "base/log.h"
#include "base/memory.h"
#include "base/text.h"
#include "cli/command.h"

extern const struct command *const __start_lockstep_commands[];
extern const struct command *const __stop_lockstep_commands[];

static bool comes_before(const struct command *a, const struct command *b)
{
	return a->order != b->order ? a->order < b->order : strcmp(a->name, b->name) < 0;
}

const struct command *command_next(const struct command *previous)
{
	const struct command *next = NULL;

	for (const struct command *const *each = __start_lockstep_commands;
	     each < __stop_lockstep_commands; each++)
		if ((!previous || comes_before(previous, *each)) &&
		    (!next || comes_before(*each, next)))
			next = *each;
	return next;
}

static const struct command *find_command(const char *name)
{
	struct nearest search = {.word = name};

	for (const struct command *each = command_next(NULL); each; each = command_next(each)) {
		if (strcmp(each->name, name) == 0)
			return each;
		text_offer_nearest(&search, each->name);
	}
	if (search.best)
		log_line("there is no command '%s'; did you mean '%s'?", name, search.best);
	else
		log_line("there is no command '%s'; see lockstep --help", name);
	return NULL;
}

static int run_command(const struct command *command, struct arguments *arguments)
{
	AUTO_FREE void *settings = NULL;
	int status;

	if (!command->settings_size)
		return command->main(arguments);
	arguments->settings = settings = xcalloc(1, command->settings_size);
	options_init(command->options, settings);
	status = arguments_apply(arguments, settings) < 0 ? EXIT_USAGE : command->main(arguments);
	options_free(command->options, settings);
	return status;
}

static int dispatch(int argc, char **argv)
{
	const struct command *command = find_command(argv[0]);
	struct arguments arguments;
	int status = EXIT_SUCCESS;
	int parsed;

	if (!command)
		return EXIT_USAGE;
	parsed = arguments_parse(command, argc, argv, &arguments);
	if (parsed < 0)
		status = command->usage_status ? command->usage_status : EXIT_USAGE;
	else if (parsed > 0)
		command_print_help(command, stdout);
	else
		status = run_command(command, &arguments);
	arguments_free(&arguments);
	return status;
}

int main(int argc, char **argv)
{
	int status = EXIT_SUCCESS;

	if (argc < 2) {
		command_print_overview(stderr);
		return EXIT_USAGE;
	}
	if (strcmp(argv[1], "--version") == 0 || strcmp(argv[1], "-V") == 0)
		puts("lockstep " LOCKSTEP_VERSION);
	else if (strcmp(argv[1], "help") == 0 && argc > 2)
		status = dispatch(2, (char *[]){argv[2], "--help", NULL});
	else if (!strcmp(argv[1], "--help") || !strcmp(argv[1], "-h") || !strcmp(argv[1], "help"))
		command_print_overview(stdout);
	else
		status = dispatch(argc - 1, argv + 1);
	if ((fflush(stdout) != 0 || ferror(stdout)) && status == EXIT_SUCCESS)
		return log_fail(EXIT_FAILURE, "can't write the output: %s", strerror(errno));
	return status;
}
