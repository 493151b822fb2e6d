/* Tables of any delimiter, with a header or without. */
#include <ctype.h>
#include <string.h>

#include "base/clock.h"
#include "base/text.h"
#include "parse/generic.h"

/* Words that make a line a message, and that hardly name a column. */
#define MESSAGE_WORDS                                                                            \
	" again an are away be been can't cannot connecting connection could denied did "        \
	"disconnected does error fatal found had has have is it lost no not notice please "      \
	"reconnected reconnecting refused restarted restarting retrying skipping starting that " \
	"the this timed to too unable unavailable unreachable warning was went were will "

static bool is_stamp(const char *word)
{
	return word_in(word, " AM PM ") || (isdigit((unsigned char)*word) && strpbrk(word, ":-/") &&
					    !word[strspn(word, "0123456789:-/.,+TZ ")]);
}

static char find_delimiter(const struct parser *parser, const char *line)
{
	const char *strong = strpbrk(line, ";|");

	if (strong)
		return *strong;
	if (strchr(line, '\t'))
		return strchr(line, ' ') && strstr(line, "  ") ? 0 : '\t';
	/* Between spaces, a comma is more likely to be part of a number. */
	for (size_t i = 0; parser->words.count > 1 && i < parser->words.count; i++)
		if (strchr(parser->words.at[i], ',') && numeral_is(parser->words.at[i]))
			return 0;
	return strchr(line, ',') ? ',' : 0;
}

static void split(struct words *words, const char *line, char delimiter)
{
	if (delimiter)
		words_split_cells(words, line, delimiter);
	else
		words_split(words, line);
}

/* A header that no row has fitted was only a line of text. */
void generic_drop_header(struct parser *parser)
{
	struct generic *generic = parser->state;

	if (parser->header.count > 0 && !generic->header_is_used) {
		parser_reject(parser, buffer_text(&parser->titles));
		parser->setup.warnings->title_lines++;
	}
	parser->header.count = 0;
}

static void set_header(struct parser *parser, const char *line, char delimiter)
{
	struct generic *generic = parser->state;

	parser_keep_titles(parser, line);
	split(&parser->header, line, delimiter);
	generic->delimiter = delimiter;
	generic->header_is_used = false;
	generic->units.cells.count = 0;
}

/*
 * Whether a line of words as wide as the header is a message. In doubt it is taken for a new
 * header: odd names show that something is wrong, while old names over other numbers would hide it.
 */
static bool reads_as_message(const struct parser *parser)
{
	size_t known = 0;
	bool is_prose = false;

	ARRAY_EACH (word, parser->words) {
		bool is_known = words_find(&parser->header, *word) >= 0;

		known += is_known;
		is_prose |= !is_known && **word &&
			    (strchr(":.,!", (*word)[strlen(*word) - 1]) ||
			     generic_is_among(*word, MESSAGE_WORDS));
	}
	return is_prose && 2 * known < parser->words.count;
}

static bool read_header(struct parser *parser, const char *line, char delimiter)
{
	struct generic *generic = parser->state;
	const char *whole = line;
	bool is_comment = *line == '#';

	line += strspn(line, "# \t");
	if (strcmp(line, buffer_text(&parser->titles)) == 0 && parser->header.count > 0) {
		/* A title that comes again begins a record, whose first line may be a new one. */
		if (is_comment && !generic->header_is_used)
			parser_end_record(parser);
		return true;
	}
	if (generic_units_take(parser, line))
		return true;
	split(&parser->words, whole, delimiter);
	/* A message between rows must not rename their columns. */
	if (parser->header.count == parser->words.count && generic->header_is_used &&
	    parser->blank_lines == 0 && reads_as_message(parser))
		return false;
	if (parser->header.count > 0 && generic->header_is_used) {
		buffer_resize(&generic->former, 0);
		buffer_add_text(&generic->former, buffer_text(&parser->titles));
		generic->former_delimiter = generic->delimiter;
	}
	generic_drop_header(parser);
	set_header(parser, line, delimiter);
	return true;
}

/* The index of the cell that names a row, or the number of cells. */
static size_t find_label(const struct words *cells, const struct words *header)
{
	size_t first = 0;

	for (size_t i = 0; header && i < cells->count; i++)
		if (generic_is_label(header->at[i]))
			return i;
	while (first < cells->count && is_stamp(cells->at[first]))
		first++;
	if (first < cells->count && !generic_is_value(cells->at[first]))
		return first;
	return cells->count;
}

/* A sample that begins with a new name repeats no column, so only its time shows that it is new. */
static bool is_later_sample(const struct parser *parser)
{
	const struct added_stamps *added = &parser->added;

	return parser->setup.is_saved && !added->are_on_lines &&
	       stamp_between(added->of_record, added->of_line) >= SECOND;
}

static bool read_row(struct parser *parser)
{
	const struct words *cells = &parser->words, *header = &parser->header;
	struct generic *generic = parser->state;
	int named = words_find(&generic->units.cells, "name");
	size_t label = named >= 0 && (size_t)named < cells->count ? (size_t)named
								  : find_label(cells, header);
	const char *instance = label < cells->count ? cells->at[label] : "";

	if (generic->header_is_used && label != generic->label)
		return false;
	/* Such as a row of totals. */
	if (generic->header_is_used && generic->rows_lead_with_time &&
	    isalpha((unsigned char)*cells->at[0]))
		return false;
	generic->header_is_used = true;
	generic->rows_lead_with_time = isdigit((unsigned char)*cells->at[0]) &&
				       strchr(cells->at[0], ':') && is_stamp(cells->at[0]) &&
				       label > 0;
	generic->label = label;
	if (generic->rows_lead_with_time && is_later_sample(parser))
		parser_end_record(parser);
	if (named >= 0)
		instance = generic_units_instance(parser, instance);
	for (size_t i = 0; instance && i < cells->count; i++) {
		if (i > 0 && !generic_is_value(cells->at[i]))
			generic_take_time(parser, header->at[i], cells->at[i]);
		if (i == label || !*header->at[i] || !generic_is_value(cells->at[i]))
			continue;
		generic_units_describe(parser, instance, i);
		if (!generic_put(parser, instance, header->at[i], cells->at[i]))
			return false;
	}
	return true;
}

/* With no header, a lone value is called after its label, and others after their places. */
static bool read_bare_row(struct parser *parser, char delimiter)
{
	const struct words *cells = &parser->words;
	size_t label = find_label(cells, NULL);
	size_t values = 0;

	for (size_t i = 0; i < cells->count; i++) {
		values += generic_is_value(cells->at[i]);
		/* Text between spaces, or with a number in it, is more likely a sentence. */
		if (i != label && !generic_is_value(cells->at[i]) && !is_stamp(cells->at[i]) &&
		    (!delimiter || strpbrk(cells->at[i], "0123456789")))
			return false;
	}
	for (size_t i = 0; i < cells->count; i++) {
		const char *instance = label < cells->count ? cells->at[label] : "";
		bool is_lone = values == 1 && *instance;
		char place[32];

		snprintf(place, sizeof(place), "column%zu", i + 1);
		if (generic_is_value(cells->at[i]) &&
		    !generic_put(parser, is_lone ? "" : instance, is_lone ? instance : place,
				 cells->at[i]))
			return false;
	}
	return true;
}

static bool has_number(const struct words *cells)
{
	for (size_t i = 0; i < cells->count; i++)
		if (generic_unit_of(cells->at[i]))
			return true;
	return false;
}

static bool has_only_gaps(const struct words *cells)
{
	for (size_t i = 0; i < cells->count; i++)
		if (!numeral_is_missing(cells->at[i]) && !is_stamp(cells->at[i]) &&
		    (i > 0 || cells->count == 1))
			return false;
	return true;
}

static bool fits_header(struct parser *parser, const char *line)
{
	const struct generic *generic = parser->state;
	struct words *cells = &parser->words;
	size_t count = parser->header.count;

	if (count == 0)
		return false;
	split(cells, line, generic->delimiter);
	/* The last column may be several words, as in ps, and so may its name, as in df. */
	if (!generic->delimiter && cells->count + 1 >= count && count > 2) {
		size_t last = count - 1 - (strcmp(parser->header.at[count - 1], "on") == 0);

		if (last < cells->count && !generic_is_value(cells->at[last]) &&
		    !is_stamp(cells->at[last]))
			count = cells->count = last + 1;
	}
	return cells->count == count && (has_number(cells) || has_only_gaps(cells));
}

/*
 * Spreadsheets save an empty row as delimiters alone. In a table whose rows have no names, such a
 * line is a sample whose values are all missing, and is kept.
 */
bool generic_is_empty_row(const struct parser *parser, const char *line)
{
	const struct generic *generic = parser->state;

	return !line[strspn(line, ",; \t")] && parser->header.count > 0 &&
	       (generic->header_is_used ? generic->label < parser->header.count
					: words_find(&parser->header, "") > 0);
}

bool generic_table_line(struct parser *parser, const char *line)
{
	struct generic *generic = parser->state;
	struct words *words = &parser->words;
	char delimiter = find_delimiter(parser, line);

	if (fits_header(parser, line))
		return read_row(parser);
	if (generic_labelled_line(parser, line))
		return true;
	if (parser->line_is_ambiguous)
		return false;
	split(words, line, delimiter);
	if (!has_number(words))
		return !is_stamp(words->at[0]) ? read_header(parser, line, delimiter)
					       : words->count <= 3;
	if (parser->header.count > 0 && generic->header_is_used)
		return false;
	if (generic->former.size > 0) {
		generic_drop_header(parser);
		set_header(parser, generic->former.data, generic->former_delimiter);
		generic->header_is_used = true;
		return fits_header(parser, line) && read_row(parser);
	}
	/* 1,5 is one number or two. */
	parser->line_is_ambiguous =
		delimiter == ',' && parser->numerals.is_foreign && !strchr(line, '.');
	generic_drop_header(parser);
	return !parser->line_is_ambiguous && read_bare_row(parser, delimiter);
}
