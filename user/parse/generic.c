/* For a collector that no preset covers: tables, CSV, key=value and `name: value`. */
#include "parse/generic.h"

#include <ctype.h>
#include <errno.h>
#include <math.h>
#include <string.h>

#include "base/clock.h"
#include "base/number.h"
#include "base/text.h"
#include "parse/influx.h"

#define UNIT_MAX 16

static const struct meaning meanings[] = {
	{"*/s|*/sec|*_per_s|*_per_sec|*_per_second", "/s", KIND_RATE, 0},
	{"%*|*%|*_pct|*_percent", "%", KIND_GAUGE, 0},
	{"*_total", "", KIND_TOTAL, 0},
	{"pid|ppid|tid|tgid|uid|gid|*_pid|PID|PPID|TID|TGID|LWP|SPID|UID|GID|PSR|PRI|NI", "",
	 KIND_GAUGE, TRAIT_LABEL},
	{0},
};

/* Words that make a line a message, and that hardly name a column. */
#define MESSAGE_WORDS                                                                            \
	" again an are away be been can't cannot connecting connection could denied did "        \
	"disconnected does error fatal found had has have is it lost no not notice please "      \
	"reconnected reconnecting refused restarted restarting retrying skipping starting that " \
	"the this timed to too unable unavailable unreachable warning was went were will "

static bool is_among(const char *name, const char *lower_words)
{
	char lower[16] = "";

	for (size_t i = 0; name[i] && i + 1 < sizeof(lower); i++)
		lower[i] = (char)tolower((unsigned char)name[i]);
	return word_in(lower, lower_words);
}

bool generic_is_label(const char *name)
{
	return is_among(name, " name pid dev device disk iface interface instance sensor mounted ");
}

/* As often a measurement as a label. */
static bool may_be_label(const char *name)
{
	return strcasecmp(name, "id") == 0 || strcasecmp(name, "cpu") == 0 ||
	       strcasecmp(name, "gpu") == 0 || strcasecmp(name, "core") == 0 ||
	       strcasecmp(name, "node") == 0;
}

/* What follows the number in a word, if that is nothing or could be a unit; or else NULL. */
static const char *unit_of(const char *word)
{
	struct numerals plain = {.style = NUMERALS_PLAIN};
	struct numeral numeral;
	const char *unit;

	if (numeral_read(&plain, word, &numeral) < 0)
		return NULL;
	unit = numeral.rest + strspn(numeral.rest, " ");
	return strlen(unit) <= UNIT_MAX && !strpbrk(unit, "0123456789:=,.-") ? unit : NULL;
}

static bool is_value(const char *word)
{
	return unit_of(word) || numeral_is_missing(word);
}

static bool is_stamp(const char *word)
{
	return word_in(word, " AM PM ") || (isdigit((unsigned char)*word) && strpbrk(word, ":-/") &&
					    !word[strspn(word, "0123456789:-/.,+TZ ")]);
}

/* The power of 1024 that a bare Ki, Mi or their kin stands for; or 0. */
static int binary_power(const char *unit)
{
	return strlen(unit) == 2 && unit[1] == 'i' ? (int)max64(numeral_suffix_power(unit), 0) : 0;
}

/* For a column of bare numbers and of Ki, Mi and their kin, whichever came first. */
static bool put_binary(struct parser *parser, struct field *field, const char *word,
		       const char *unit)
{
	struct numeral numeral;
	int error = numeral_read(&parser->numerals, word, &numeral);

	parser->line_is_ambiguous |= error == -EDOM;
	return error == 0 && (*unit || !parser->line_is_open) &&
	       parser_put_value(parser, field,
				numeral.digits / numeral.divisor *
					pow(1024, binary_power(unit) - binary_power(field->unit)));
}

static bool is_zero(const char *word)
{
	return !strpbrk(word, "123456789");
}

/* A time of day alone may be a duration, as under ps's TIME. */
static void take_time(struct parser *parser, const char *name, const char *word)
{
	struct stamp_text text;

	if (parser->setup.is_saved && strlen(word) >= 10 &&
	    is_among(name, " date datetime epoch t time timestamp ts ") &&
	    stamp_text_read(word, &text) == strlen(word) &&
	    (text.is_epoch || *text.date || text.month))
		parser->line_stamp = parser_read_stamp(parser, &parser->calendar, &text);
}

/* A number in another unit than its column's first is converted, if that is exact, or refused. */
bool generic_put(struct parser *parser, const char *instance, const char *name, const char *word)
{
	struct field *field = parser_field(parser, instance, name, NULL);
	const char *unit = unit_of(word);

	take_time(parser, name, word);
	if (!field || !unit || field->traits & TRAIT_DECLARED_UNIT ||
	    (*unit && strcmp(unit, field->unit) == 0))
		return parser_put_word(parser, field, word);
	if ((!*unit || binary_power(unit)) &&
	    (binary_power(field->unit) || (*unit && !*field->unit && field->had_bare_number)))
		return put_binary(parser, field, word, unit);
	if (!*unit || (word_in(unit, " k K M G T ") && !*field->unit)) {
		if (*unit)
			parser_note(parser, "k, M, G and T are read as powers of 1000, though the "
					    "tool may mean 1024");
		field->had_bare_number |= !is_zero(word);
		return (!field->unit_was_printed || is_zero(word)) &&
		       parser_put_word(parser, field, word);
	}
	if (!*field->unit && !field->had_bare_number) {
		field_describe(field, &(struct meaning){.unit = unit,
							.kind = strstr(unit, "/s") ? KIND_RATE
										   : field->kind});
		if (parser->format->describe)
			parser->format->describe(parser, field, name);
		field->unit_was_printed = true;
	} else if (field->unit_bytes == 0 || !strchr(unit, 'i') ||
		   !(strchr(field->unit, 'i') || field->unit_bytes == 1)) {
		return false;
	}
	return parser_put_word(parser, field, word);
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
		if (!*instance &&
		    (generic_is_label(word) || (may_be_label(word) && !is_value(equals + 1))))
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

static bool read_assignments(struct parser *parser, const char *line)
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
		if (is_value(value) && !generic_put(parser, group ?: instance, key, value))
			return false;
		has_value |= is_value(value);
		group = closing ? NULL : group;
	}
	return has_value;
}

/* `name: value` and `name = value`, where the name may hold spaces. */
static bool read_labelled(struct parser *parser, const char *line)
{
	struct words *words = &parser->words;

	words_split_cells(words, line, strchr(line, '=') ? '=' : ':');
	return words->count == 2 && !is_value(words->at[0]) && *words->at[1] &&
	       is_value(words->at[1]) && generic_put(parser, "", words->at[0], words->at[1]);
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
static void drop_header(struct parser *parser)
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
			     is_among(*word, MESSAGE_WORDS));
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
	drop_header(parser);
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
	if (first < cells->count && !is_value(cells->at[first]))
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
		if (i > 0 && !is_value(cells->at[i]))
			take_time(parser, header->at[i], cells->at[i]);
		if (i == label || !*header->at[i] || !is_value(cells->at[i]))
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
		values += is_value(cells->at[i]);
		/* Text between spaces, or with a number in it, is more likely a sentence. */
		if (i != label && !is_value(cells->at[i]) && !is_stamp(cells->at[i]) &&
		    (!delimiter || strpbrk(cells->at[i], "0123456789")))
			return false;
	}
	for (size_t i = 0; i < cells->count; i++) {
		const char *instance = label < cells->count ? cells->at[label] : "";
		bool is_lone = values == 1 && *instance;
		char place[32];

		snprintf(place, sizeof(place), "column%zu", i + 1);
		if (is_value(cells->at[i]) &&
		    !generic_put(parser, is_lone ? "" : instance, is_lone ? instance : place,
				 cells->at[i]))
			return false;
	}
	return true;
}

static bool has_number(const struct words *cells)
{
	for (size_t i = 0; i < cells->count; i++)
		if (unit_of(cells->at[i]))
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

		if (last < cells->count && !is_value(cells->at[last]) && !is_stamp(cells->at[last]))
			count = cells->count = last + 1;
	}
	return cells->count == count && (has_number(cells) || has_only_gaps(cells));
}

/*
 * Spreadsheets save an empty row as delimiters alone. In a table whose rows have no names, such a
 * line is a sample whose values are all missing, and is kept.
 */
static bool is_empty_row(const struct parser *parser, const char *line)
{
	const struct generic *generic = parser->state;

	return !line[strspn(line, ",; \t")] && parser->header.count > 0 &&
	       (generic->header_is_used ? generic->label < parser->header.count
					: words_find(&parser->header, "") > 0);
}

static bool read_plain(struct parser *parser, const char *line)
{
	struct generic *generic = parser->state;
	struct words *words = &parser->words;
	char delimiter = find_delimiter(parser, line);
	const char *equals = strchr(line, '=');

	if (words->at[0][0] == '{' || strcmp(words->at[0], "[") == 0 ||
	    text_starts_with(words->at[0], "[{"))
		return generic_json_line(parser, line);
	if (!line[strspn(line, "-=+|_* \t")] && (strstr(line, "---") || strstr(line, "===")))
		return true;
	if (is_empty_row(parser, line))
		return true;
	if (equals && equals > line && equals[-1] != ' ')
		return read_assignments(parser, line);
	if (fits_header(parser, line))
		return read_row(parser);
	if (read_labelled(parser, line))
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
		drop_header(parser);
		set_header(parser, generic->former.data, generic->former_delimiter);
		generic->header_is_used = true;
		return fits_header(parser, line) && read_row(parser);
	}
	/* 1,5 is one number or two. */
	parser->line_is_ambiguous =
		delimiter == ',' && parser->numerals.is_foreign && !strchr(line, '.');
	drop_header(parser);
	return !parser->line_is_ambiguous && read_bare_row(parser, delimiter);
}

/* A line that clearly belongs to a known format is read in that format, whatever the collector. */
static bool read_line(struct parser *parser, const char *line)
{
	struct generic *generic = parser->state;
	int found;

	if (generic->depth > 0)
		return generic_json_line(parser, line);
	generic->is_prometheus = generic->is_prometheus || prometheus_is_sure(line);
	if (generic->is_prometheus)
		return prometheus_line(parser, &generic->prometheus, line);
	generic->is_influx = generic->is_influx || (strchr(line, '=') && influx_is_sure(line));
	if (generic->is_influx)
		return influx_line(parser, line);
	found = bpf_output_line(parser, &generic->bpf, line);
	return found == 0 ? read_plain(parser, line) : found > 0;
}

static void start(struct parser *parser)
{
	parser->refuses_repeats = true;
}

static void take_pause(struct parser *parser, bool is_last)
{
	struct generic *generic = parser->state;

	if (generic->depth > 0)
		parser_reject(parser, buffer_text(&generic->json));
	generic->depth = 0;
	if (is_last)
		drop_header(parser);
}

static void stop(struct parser *parser)
{
	struct generic *generic = parser->state;

	generic_units_free(&generic->units);
	buffer_free(&generic->former);
	buffer_free(&generic->json);
	prometheus_reset(&generic->prometheus);
	bpf_output_free(&generic->bpf);
}

const struct format format_generic = {
	.state_size = sizeof(struct generic),
	.meanings = meanings,
	.own_stamps = OWN_STAMPS_IN_ROWS,
	.needs_headings = true,
	.start = start,
	.line = read_line,
	.pause = take_pause,
	.stop = stop,
};

const struct format format_json = {
	.state_size = sizeof(struct generic),
	.meanings = meanings,
	.line = generic_json_line,
	.pause = take_pause,
	.stop = stop,
};
