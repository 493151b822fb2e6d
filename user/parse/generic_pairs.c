/* Lines of key=value pairs, and `name: value`. */
#include <ctype.h>
#include <string.h>

#include "parse/generic.h"

/* As often a measurement as a label. */
static bool may_be_label(const char *name)
{
	return strcasecmp(name, "id") == 0 || strcasecmp(name, "cpu") == 0 ||
	       strcasecmp(name, "gpu") == 0 || strcasecmp(name, "core") == 0 ||
	       strcasecmp(name, "node") == 0;
}

/* The value of the pair that says what a line of them is about, or "". It trims the pairs. */
static const char *find_named(struct words *words)
{
	const char *instance = "";

	for (size_t i = 0; i < words->count; i++) {
		char *word = words->at[i], *equals = strchr(word, '=');
		size_t length = strlen(word);

		if (length > 0 && strchr(",;", word[length - 1]))
			word[length - 1] = '\0';
		if (!equals)
			continue;
		*equals = '\0';
		if (!*instance && (generic_is_label(word) ||
				   (may_be_label(word) && !generic_is_value(equals + 1))))
			instance = equals + 1;
		*equals = '=';
	}
	return instance;
}

/*
 * What ends the name of a group in its first key: Redis's `get:calls=1,usec=2`, Python's
 * `mem(free=1)`.
 */
static char *find_group_end(char *key, const char *value, bool leads_list)
{
	char *bracket = strchr(key, '(');

	if (bracket && bracket > key && !strchr(bracket, ')') &&
	    (strchr(value, ')') || !strchr(value, '(')))
		return bracket;
	return leads_list && isalpha((unsigned char)*key) ? strchr(key, ':') : NULL;
}

bool generic_pairs_line(struct parser *parser, const char *line)
{
	struct words *words = &parser->words;
	bool is_list = words->count == 1 && strchr(line, '=') != strrchr(line, '=');
	const char *instance, *group = NULL;
	bool has_value = false;

	if (is_list)
		words_split_cells(words, line, strchr(line, ';') ? ';' : ',');
	instance = find_named(words);
	for (size_t i = 0; i < words->count; i++) {
		char *key = words->at[i], *value = strchr(key, '=');
		char *group_end, *closing;

		if (!value || value + 1 == instance)
			continue;
		*value++ = '\0';
		group_end = *instance ? NULL : find_group_end(key, value, is_list && i == 0);
		if (group_end) {
			*group_end = '\0';
			group = key;
			key = group_end + 1;
		}
		closing = group ? strchr(value, ')') : NULL;
		if (closing)
			*closing = '\0';
		if (generic_is_value(value) && !generic_put(parser, group ?: instance, key, value))
			return false;
		has_value |= generic_is_value(value);
		group = closing ? NULL : group;
	}
	return has_value;
}

/* `name: value` and `name = value`, where the name may hold spaces. */
bool generic_labelled_line(struct parser *parser, const char *line)
{
	struct words *words = &parser->words;

	words_split_cells(words, line, strchr(line, '=') ? '=' : ':');
	return words->count == 2 && !generic_is_value(words->at[0]) && *words->at[1] &&
	       generic_is_value(words->at[1]) &&
	       generic_put(parser, "", words->at[0], words->at[1]);
}
