/* A subcommand. Each has a file of its own, which declares it with COMMAND(). */
#pragma once

#include <stdio.h>

#include "base/option.h"
#include "base/strings.h"

#define EXIT_USAGE 2

/* A command line that has been split into options and operands, but not yet interpreted. */
struct arguments {
	const struct command *command;
	struct strings names; /* of the options given, in order */
	struct strings values;
	struct strings operands;
	struct strings trailing; /* what follows --, for a command that has `takes_trailing` */
	bool has_trailing;
	void *settings; /* the options, read; NULL for a command that has no `settings_size` */
};

struct command {
	const char *name;
	int order;         /* in the help */
	const char *usage; /* what follows the name; a newline starts another form */
	const char *summary;
	const char *description;
	const char *examples;  /* one a line */
	option_tables options; /* NULL for none */
	size_t settings_size;  /* of the struct that they fill; 0 if it reads them itself */
	size_t operands_least;
	size_t operands_most;
	bool takes_trailing;
	int usage_status; /* the exit status for bad usage, where it is not EXIT_USAGE */
	int (*main)(const struct arguments *arguments);
};

/* The linker gathers these pointers into one array. */
#define COMMAND(command)                                   \
	static const struct command *const command##_entry \
		__attribute__((used, section("lockstep_commands"))) = &(command)

/* The commands in the help's order: pass NULL for the first. Returns NULL after the last. */
const struct command *command_next(const struct command *previous);
void command_print_help(const struct command *command, FILE *out);
void command_print_overview(FILE *out);

/* Returns 1 if help was asked for. Logs why it fails. */
int arguments_parse(const struct command *command, int argc, char **argv, struct arguments *out);
/* Sets the options that were given, over those options_init() set. Logs why it fails. */
int arguments_apply(const struct arguments *arguments, void *target);
void arguments_free(struct arguments *arguments);
