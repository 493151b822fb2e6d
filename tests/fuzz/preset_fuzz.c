/*
 * A preset's section, as a run may have stored it, and after a form feed some output to read by it.
 */
#include <assert.h>
#include <math.h>
#include <string.h>

#include "base/clock.h"
#include "preset/definition.h"

static void check_result(void *context, const struct field *field, double value)
{
	(void)context;
	assert(!isinf(value) && field->name);
}

static void check_record(void *context, const struct record *record)
{
	for (size_t i = 0; i < record->count; i++)
		check_result(context, record->values[i].field, record->values[i].value);
}

static void read_output(const struct definition *definition, const char *data, size_t size)
{
	struct warnings warnings = {0};
	struct fields fields = {0};
	struct parser *parser =
		parser_new(&(struct parser_setup){.format = definition->preset.format,
						  .argv = &(struct strings){0},
						  .is_saved = size % 2,
						  .fields = &fields,
						  .warnings = &warnings,
						  .record = check_record,
						  .result = check_result});

	parser_feed(parser, data, size);
	parser_finish(parser, false);
	parser_free(parser);
	fields_free(&fields);
	strings_free(&warnings.notes);
}

int LLVMFuzzerTestOneInput(const char *data, size_t size)
{
	const char *output = memchr(data, '\f', size) ?: data + size;
	AUTO_FREE char *text = xstrndup(data, (size_t)(output - data));
	AUTO_BUFFER struct buffer why = {0};
	struct definition *definition = definition_from_text(text, &why), *stored;

	assert(!definition == (why.size > 0));
	if (!definition)
		return 0;
	free(definition_line(definition, SECOND, "-x", &(int64_t){0}));
	/* A valid preset must still be valid in the form in which a run stores it. */
	stored = definition_from_text(definition->reading.data, &why);
	assert(stored);
	read_output(stored, output, (size_t)(data + size - output));
	definition_free(stored);
	definition_free(definition);
	return 0;
}
