/*
 * Every parser. The first line is a preset or a command line. A + before it means a live collector,
 * whose samples are separated by form feeds.
 */
#include <assert.h>
#include <math.h>
#include <string.h>

#include "base/memory.h"
#include "base/shell.h"
#include "parse/parser.h"
#include "preset/preset.h"

static void check_record(void *context, const struct record *record)
{
	(void)context;
	for (size_t i = 0; i < record->count; i++) {
		struct field *field = record->values[i].field;

		assert(!isinf(record->values[i].value) && *field->name && field->described);
		/* A record must not have the same field twice. */
		assert(field->owner == NULL);
		field->owner = field;
	}
	for (size_t i = 0; i < record->count; i++)
		record->values[i].field->owner = NULL;
	if (record->stamp.base != STAMP_NONE)
		assert(record->stamp.ns > INT64_MIN / 2);
}

static void feed_samples(struct parser *parser, const char *at, const char *end)
{
	for (const char *stop; (stop = memchr(at, '\f', (size_t)(end - at))); at = stop + 1) {
		parser_feed(parser, at, (size_t)(stop - at));
		if (stop == at)
			parser_skip(parser);
		else
			parser_end_sample(parser);
	}
	parser_feed(parser, at, (size_t)(end - at));
}

int LLVMFuzzerTestOneInput(const char *data, size_t size)
{
	const char *newline = memchr(data, '\n', size);
	AUTO_STRINGS struct strings argv = {0};
	AUTO_FREE char *as = NULL;
	struct warnings warnings = {0};
	struct fields fields = {0};
	struct parser_setup setup = {
		.argv = &argv, .fields = &fields, .warnings = &warnings, .record = check_record};
	struct parser *parser;

	if (!newline)
		return 0;
	as = xstrndup(data, (size_t)(newline - data));
	setup.is_saved = *as != '+';
	setup.format = preset_format(preset_find(as + !setup.is_saved));
	if (!setup.format && shell_split(as + !setup.is_saved, &argv) >= 0)
		setup.format = preset_format(preset_recognise(&argv, &(struct command_match){0}));
	setup.locale = size % 3 == 0 ? "de_DE" : NULL;
	setup.version = size % 5 == 0 ? "procps-ng 4.0.2" : NULL;
	parser = parser_new(&setup);
	feed_samples(parser, newline + 1, data + size);
	parser_finish(parser, !setup.is_saved);
	assert(warnings.lines >= warnings.cut_lines);
	parser_free(parser);
	fields_free(&fields);
	strings_free(&warnings.notes);
	return 0;
}
