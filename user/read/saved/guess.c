#include "read/saved/guess.h"

#include <string.h>

/* A title, and the line that the end of the text cuts. */
#define STRAY_LINES_MAX 2

/* Only a column with a unit shows that the preset knows the tool. */
static void count_known(void *context, const struct record *record)
{
	for (size_t i = 0; i < record->count; i++)
		*(int64_t *)context += record->values[i].field->unit[0] != '\0';
}

static int64_t score(const struct buffer *text, const struct preset *preset)
{
	struct fields fields = {0};
	struct warnings warnings = {0};
	int64_t known = 0;
	struct parser *parser = parser_new(&(struct parser_setup){
		.format = preset->format,
		.argv = &(struct strings){0},
		.is_saved = true,
		.fields = &fields,
		.warnings = &warnings,
		.record = count_known,
		.context = &known,
	});

	parser_feed(parser, buffer_text(text), text->size);
	parser_finish(parser, false);
	parser_free(parser);
	fields_free(&fields);
	strings_free(&warnings.notes);
	return warnings.lines > STRAY_LINES_MAX ? 0 : known;
}

const struct preset *guess_preset(const struct buffer *text, const struct preset *tried)
{
	const struct preset *best = NULL;
	int64_t most = 0;

	for (const struct preset *const *each = presets; *each; each++) {
		int64_t known = score(text, *each);

		/* Tools of one family read each other's output, so a tie goes to the one tried. */
		if (known > most || (known == most && *each == tried)) {
			most = known;
			best = *each;
		}
	}
	return best == tried ? NULL : best;
}
