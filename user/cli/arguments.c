/* Separates a subcommand's options from its operands. */
#include <errno.h>
#include <getopt.h>
#include <string.h>

#include "base/log.h"
#include "base/memory.h"
#include "cli/command.h"

#define OPTIONS_MAX 96
/* getopt_long() returns this plus the index for an option that has no letter. */
#define FIRST_LONG 256

struct grammar {
	struct option longs[OPTIONS_MAX + 2];
	char letters[2 * OPTIONS_MAX + 4];
};

static void build_grammar(option_tables tables, struct grammar *grammar)
{
	char *letter = stpcpy(grammar->letters, "-:h");
	int count = 0;

	grammar->longs[count++] = (struct option){.name = "help", .val = 'h'};
	for (; tables && *tables; tables++) {
		for (const struct option_spec *spec = *tables; spec->name; spec++, count++) {
			if (count > OPTIONS_MAX)
				abort();
			grammar->longs[count] = (struct option){
				.name = spec->name,
				.has_arg = spec->kind != OPTION_SWITCH,
				.val = spec->letter ? spec->letter : FIRST_LONG + count,
			};
			if (spec->letter)
				*letter++ = spec->letter;
			if (spec->letter && spec->kind != OPTION_SWITCH)
				*letter++ = ':';
		}
	}
}

static int refuse_option(const struct command *command, const char *word)
{
	AUTO_FREE char *name = xstrndup(word, strcspn(word, "="));
	const char *nearest = NULL;

	if (command->options && name[1] == '-')
		nearest = options_nearest(command->options, name + 2);
	if (nearest && strcmp(nearest, name + 2) == 0)
		return log_fail(-EINVAL, "%s takes no value", name);
	if (nearest)
		return log_fail(-EINVAL, "%s has no option %s; did you mean --%s?", command->name,
				name, nearest);
	return log_fail(-EINVAL, "%s has no option %s; see lockstep %s --help", command->name, name,
			command->name);
}

static int check_operands(const struct arguments *arguments)
{
	const struct command *command = arguments->command;
	int length = (int)strcspn(command->usage, "\n");

	if (arguments->operands.count < command->operands_least)
		return log_fail(-EINVAL, "usage: lockstep %s %.*s", command->name, length,
				command->usage);
	if (arguments->operands.count > command->operands_most)
		return log_fail(-EINVAL, "unexpected '%s'; usage: lockstep %s %.*s",
				arguments->operands.items[command->operands_most], command->name,
				length, command->usage);
	return 0;
}

int arguments_parse(const struct command *command, int argc, char **argv, struct arguments *out)
{
	struct grammar grammar = {0};
	int word = 1;
	int found;

	*out = (struct arguments){.command = command};
	build_grammar(command->options, &grammar);
	for (; (found = getopt_long(argc, argv, grammar.letters, grammar.longs, NULL)) != -1;
	     word = optind) {
		if (found == 'h')
			return 1;
		if (found == '?')
			return refuse_option(command, argv[word]);
		if (found == ':')
			return log_fail(-EINVAL, "%s needs a value", argv[word]);
		if (found == 1)
			strings_add(&out->operands, optarg);
		for (const struct option *option = grammar.longs; option->name; option++) {
			if (option->val == found) {
				strings_add(&out->names, option->name);
				strings_add(&out->values, option->has_arg ? optarg : "yes");
			}
		}
	}
	out->has_trailing = command->takes_trailing && word < argc;
	for (int i = optind; i < argc; i++)
		strings_add(command->takes_trailing ? &out->trailing : &out->operands, argv[i]);
	return check_operands(out);
}

int arguments_apply(const struct arguments *arguments, void *target)
{
	for (size_t i = 0; i < arguments->names.count; i++) {
		const char *name = arguments->names.items[i];
		AUTO_BUFFER struct buffer why = {0};

		if (option_set(options_find(arguments->command->options, name), target,
			       arguments->values.items[i], &why) < 0)
			return log_fail(-EINVAL, "--%s: %s", name, why.data);
	}
	return 0;
}

void arguments_free(struct arguments *arguments)
{
	strings_free(&arguments->names);
	strings_free(&arguments->values);
	strings_free(&arguments->operands);
	strings_free(&arguments->trailing);
}
