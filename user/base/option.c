#include "base/option.h"

#include <assert.h>
#include <ctype.h>
#include <errno.h>
#include <inttypes.h>
#include <string.h>

#include "base/memory.h"
#include "base/shell.h"
#include "base/text.h"
#include "base/units.h"

void options_init(option_tables tables, void *target)
{
	AUTO_BUFFER struct buffer why = {0};

	for (; *tables; tables++)
		for (const struct option_spec *spec = *tables; spec->name; spec++)
			if (spec->initial)
				option_set(spec, target, spec->initial, &why);
	assert(why.size == 0);
}

void options_free(option_tables tables, void *target)
{
	for (; *tables; tables++) {
		for (const struct option_spec *spec = *tables; spec->name; spec++) {
			void *field = (char *)target + spec->offset;

			if (spec->kind == OPTION_LIST)
				strings_free(field);
			if (spec->kind == OPTION_TEXT) {
				free(*(char **)field);
				*(char **)field = NULL;
			}
		}
	}
}

static bool is_named(const struct option_spec *spec, const char *name)
{
	const char *own = spec->name;

	for (; *own && *name; own++, name++)
		if (*own != (strchr("_ ", *name) ? '-' : tolower((unsigned char)*name)))
			return false;
	return !*own && !*name;
}

const struct option_spec *options_find(option_tables tables, const char *name)
{
	for (; *tables; tables++)
		for (const struct option_spec *spec = *tables; spec->name; spec++)
			if (is_named(spec, name))
				return spec;
	return NULL;
}

const char *options_nearest(option_tables tables, const char *name)
{
	struct nearest search = {.word = name};

	for (; *tables; tables++)
		for (const struct option_spec *spec = *tables; spec->name; spec++)
			text_offer_nearest(&search, spec->name);
	return search.best;
}

static int find_word(const char *words, const char *text)
{
	for (int index = 0;; index++) {
		size_t length = strcspn(words, "|");

		if (length == strlen(text) && strncasecmp(words, text, length) == 0)
			return index;
		if (!words[length])
			return -1;
		words += length + 1;
	}
}

static void add_number(const struct option_spec *spec, int64_t value, struct buffer *out)
{
	if (spec->kind == OPTION_DURATION)
		buffer_add_text(out, units_duration(value).text);
	else
		buffer_printf(out, "%" PRId64, value);
}

static int set_number(const struct option_spec *spec, int64_t *field, const char *text,
		      struct buffer *why)
{
	const char *wanted = "a whole number";
	int64_t value = 0;
	int error;

	if (spec->kind == OPTION_DURATION) {
		wanted = "a duration, such as 250ms, 2s or 5m";
		error = units_parse_duration(text, &value);
	} else if (spec->kind == OPTION_SIZE) {
		wanted = "a size, such as 512K or 16M";
		error = units_parse_size(text, &value);
	} else {
		error = units_parse_integer(text, &value);
	}
	if (error == -EDOM) {
		buffer_printf(why, "'%s' has no unit; write %ss or %sms", text, text, text);
	} else if (error == -ERANGE) {
		buffer_printf(why, "'%s' is out of range", text);
	} else if (error < 0) {
		buffer_printf(why, "'%s' is not %s", text, wanted);
	} else if (value < spec->least || (spec->most && value > spec->most)) {
		buffer_printf(why, "'%s' is out of range; the %s is ", text,
			      value < spec->least ? "least" : "most");
		add_number(spec, value < spec->least ? spec->least : spec->most, why);
	} else {
		*field = value;
		return 0;
	}
	return -EINVAL;
}

int option_set(const struct option_spec *spec, void *target, const char *text, struct buffer *why)
{
	void *field = (char *)target + spec->offset;
	int index;

	switch (spec->kind) {
	case OPTION_SWITCH:
		index = find_word("no|yes|false|true|off|on|0|1", text);
		if (index < 0) {
			buffer_printf(why, "'%s' is neither yes nor no", text);
			return -EINVAL;
		}
		*(bool *)field = index % 2;
		return 0;
	case OPTION_CHOICE:
		index = find_word(spec->argument, text);
		if (index < 0) {
			buffer_printf(why, "'%s' is not one of %s", text, spec->argument);
			return -EINVAL;
		}
		*(int *)field = index;
		return 0;
	case OPTION_TEXT:
	case OPTION_LIST:
		if (!*text) {
			buffer_add_text(why, "the value is empty");
			return -EINVAL;
		}
		if (spec->kind == OPTION_LIST) {
			strings_add(field, text);
		} else {
			free(*(char **)field);
			*(char **)field = xstrdup(text);
		}
		return 0;
	default:
		return set_number(spec, field, text, why);
	}
}

bool option_show(const struct option_spec *spec, const void *target, struct buffer *out)
{
	const void *field = (const char *)target + spec->offset;
	const char *word = spec->argument;
	AUTO_FREE char *joined = NULL;
	size_t before = out->size;

	switch (spec->kind) {
	case OPTION_SWITCH:
		buffer_add_text(out, *(const bool *)field ? "yes" : "");
		break;
	case OPTION_CHOICE:
		if (*(const int *)field < 0)
			break;
		for (int i = 0; i < *(const int *)field; i++)
			word += strcspn(word, "|") + 1;
		buffer_add(out, word, strcspn(word, "|"));
		break;
	case OPTION_TEXT:
		buffer_add_text(out, *(char *const *)field ? *(char *const *)field : "");
		break;
	case OPTION_LIST:
		joined = shell_join(field);
		buffer_add_text(out, joined);
		break;
	default:
		if (*(const int64_t *)field != 0)
			add_number(spec, *(const int64_t *)field, out);
	}
	return out->size > before;
}
