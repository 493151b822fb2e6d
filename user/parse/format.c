/* Gathering values into records. */
#include "parse/format.h"

#include <errno.h>
#include <libdeflate.h>
#include <math.h>
#include <string.h>

#include "quantity/unit.h"

#define REPEATS_MAX 256
#define PROCESS_NAME_MAX 64
#define NOTES_MAX 16
/* What a long name keeps, which leaves room for its checksum. */
#define FITTED_BYTES (FIELD_NAME_MAX - 20)

bool record_has_levels(const struct record *record)
{
	for (size_t i = 0; i < record->count; i++)
		if (!kind_has_window(record->values[i].field->kind) &&
		    !(record->values[i].field->traits & TRAIT_LABEL))
			return true;
	return false;
}

static void open_record(struct parser *parser)
{
	if (parser->record_is_open)
		return;
	parser->record_is_open = true;
	parser->serial = ++parser->setup.fields->records;
	parser->record.since_boot = parser->next_is_since_boot;
	parser->record.starts_run = parser->next_starts_run;
	parser->record.is_whole = true;
}

void parser_open_record(struct parser *parser)
{
	open_record(parser);
	if (parser->record.count == 0)
		parser->added.of_record = parser->added.of_line;
	parser->record_may_be_empty = true;
}

void parser_end_record(struct parser *parser)
{
	if (!parser->record_is_open)
		return;
	parser->record.values = parser->values;
	if (parser->format->end)
		parser->format->end(parser);
	if (parser->setup.is_saved)
		added_stamps_end_record(parser);
	if (parser->setup.is_saved && *parser->time_doubt && !parser->has_told_doubt &&
	    parser->record.stamp.base == STAMP_RELATIVE) {
		parser_note(parser, parser->time_doubt);
		parser->has_told_doubt = true;
	}
	parser->record.ends_in_blank = parser->blank_lines > 0;
	parser->setup.record(parser->setup.context, &parser->record);
	parser->next_is_since_boot = parser->next_starts_run = false;
	parser->record = (struct record){0};
	parser->record_is_open = false;
	parser->record_may_be_empty = false;
	parser->line_start = 0;
	parser->records++;
}

void parser_begin_run(struct parser *parser, bool is_since_boot)
{
	parser_end_record(parser);
	parser->next_is_since_boot = is_since_boot;
	parser->next_starts_run = true;
	parser->added.date_precedes_run = true;
}

void parser_stamp(struct parser *parser, struct stamp stamp)
{
	if (parser->record.stamp.base != STAMP_NONE && parser->record.stamp.ns != stamp.ns)
		parser_end_record(parser);
	parser->record.stamp = stamp;
	parser->line_stamp = stamp;
}

static struct field *find(struct parser *parser, const char *instance, const char *name)
{
	char prefixed[FIELD_NAME_MAX];
	struct field *field;

	if (parser->prefix) {
		snprintf(prefixed, sizeof(prefixed), "%.120s%s%.120s", parser->prefix,
			 *instance ? "/" : "", instance);
		instance = prefixed;
	}
	field = fields_get(parser->setup.fields, instance, name);
	parser->line_is_crowded |= !field && (parser->setup.fields->is_closed ||
					      parser->setup.fields->count >= FIELDS_MAX);
	return field;
}

static bool is_taken(const struct parser *parser, const struct field *field)
{
	return field && parser->record_is_open && field->record == parser->serial;
}

static bool is_of_this_line(const struct parser *parser, const struct field *field)
{
	for (size_t i = parser->line_start; i < parser->record.count; i++)
		if (parser->values[i].field == field)
			return true;
	return false;
}

bool parser_has(struct parser *parser, const char *instance, const char *name)
{
	return is_taken(parser, find(parser, instance, name));
}

bool parser_knows(struct parser *parser, const char *instance, const char *name)
{
	struct field *last = parser->setup.fields->last;
	struct field *field = find(parser, instance, name);

	/* It is about to be looked for again. */
	parser->setup.fields->last = last;
	return field && field->described && (!parser->marks_records || !is_taken(parser, field));
}

struct field *parser_field(struct parser *parser, const char *instance, const char *name,
			   const struct meaning *meaning)
{
	struct field *field = find(parser, instance, name);

	if (is_taken(parser, field) && !parser->marks_records &&
	    parser->record.count == parser->line_start) {
		parser_end_record(parser);
	}
	if (parser->refuses_repeats && is_taken(parser, field) && !is_of_this_line(parser, field)) {
		parser_note(
			parser,
			"several lines of a sample have the same name, and nothing but their order "
			"tells them apart; define a preset whose pattern has the group instance");
		return NULL;
	}
	for (int repeat = 2; is_taken(parser, field); repeat++) {
		char numbered[FIELD_NAME_MAX + 16];

		snprintf(numbered, sizeof(numbered), "%s#%d", name, repeat);
		field = repeat <= REPEATS_MAX ? find(parser, instance, numbered) : NULL;
	}
	if (!field || field->described)
		return field;
	/* At the end of a cut line, a new name is more likely to be part of an old one. */
	if (parser->line_is_open && (parser->records > 0 || parser->format->ends_in_names))
		return NULL;
	field_describe(field, meaning ? meaning : meaning_find(parser->format->meanings, name));
	if (parser->format->describe)
		parser->format->describe(parser, field, name);
	if (parser->origins)
		field_trace(field, parser->origins, instance, name);
	return field;
}

bool parser_put_value(struct parser *parser, struct field *field, double value)
{
	if (!field || isinf(value))
		return false;
	open_record(parser);
	if (parser->record.count == 0)
		parser->added.of_record = parser->added.of_line;
	parser->values = array_reserve(parser->values, &parser->capacity, parser->record.count + 1,
				       sizeof(*parser->values));
	if (value < 0 && field->traits & TRAIT_NO_NEGATIVE)
		value = NAN;
	field->record = parser->serial;
	parser->values[parser->record.count++] = (struct field_value){field, value};
	return true;
}

bool parser_add_value(struct parser *parser, const char *instance, const char *name, double value)
{
	const struct field *field = find(parser, instance, name);

	for (size_t i = 0; i < parser->record.count; i++) {
		if (parser->values[i].field == field) {
			parser->values[i].value += value;
			return true;
		}
	}
	return parser_put_value(parser, parser_field(parser, instance, name, NULL), value);
}

/* What a suffix multiplies a number by, to give the field's unit; 0 if it makes no sense. */
static double scale_of(const struct field *field, const char *suffix)
{
	bool is_size = field->unit_bytes > 0;
	int power;

	suffix += strspn(suffix, " ");
	if (!*suffix || strcmp(suffix, field->unit) == 0)
		return 1;
	if (!is_size && unit_in_ns(field->unit) > 0 && unit_in_ns(suffix) > 0)
		return unit_in_ns(suffix) / unit_in_ns(field->unit);
	power = numeral_suffix_power(suffix);
	if (power < 0 || (!is_size && strpbrk(suffix, "iB")))
		return 0;
	if (field->traits & TRAIT_RELATIVE)
		return pow(1024, power);
	if (!is_size)
		return pow(1000, power);
	return pow(field->traits & TRAIT_THOUSANDS && !strchr(suffix, 'i') ? 1000 : 1024, power) /
	       field->unit_bytes;
}

/* Whether more of a number might have followed, judged by how the field was last written. */
static bool may_be_cut(const struct parser *parser, const struct field *field,
		       const struct numeral *numeral, size_t end_column)
{
	if (!parser->line_is_open || end_column != parser->line_length || *numeral->rest)
		return false;
	if (field->had_suffix)
		return true;
	if (field->decimals > 0)
		return !parser->format->is_aligned || numeral->decimals != field->decimals;
	/* No whole number but zero starts with 0. */
	if (numeral->digits == 0 && parser->records > 0)
		return false;
	return !parser->format->is_aligned || end_column != field->end_column;
}

bool parser_put_word(struct parser *parser, struct field *field, const char *word)
{
	const struct buffer *line = &parser->words.text;
	struct numeral numeral;
	size_t end_column;
	double scale;
	int error;

	if (!field)
		return false;
	error = numeral_read(&parser->numerals, word, &numeral);
	parser->line_is_ambiguous |= error == -EDOM;
	if (error < 0)
		return numeral_is_missing(word) && parser_put_value(parser, field, NAN);
	scale = *numeral.rest ? scale_of(field, numeral.rest) : 1;
	if (scale == 0)
		return false;
	/*
	 * For a word that is not from parser->words, this is meaningless, and never equals the
	 * line's end.
	 */
	end_column = (uintptr_t)numeral.rest - (uintptr_t)line->data;
	if (may_be_cut(parser, field, &numeral, end_column))
		return parser_put_value(parser, field, parser_cut_value(parser));
	field->end_column = end_column;
	field->decimals = numeral.decimals;
	field->had_suffix = *numeral.rest;
	return parser_put_value(parser, field, numeral.digits * scale / numeral.divisor);
}

void parser_put_result_value(struct parser *parser, const struct field *field, double value)
{
	parser->results++;
	if (parser->setup.result)
		parser->setup.result(parser->setup.context, field, value);
}

bool parser_put_result(struct parser *parser, const struct field *field, const char *word)
{
	struct numeral numeral;
	double scale, value;

	if (numeral_read(&parser->numerals, word, &numeral) < 0)
		return numeral_is_missing(word);
	scale = scale_of(field, numeral.rest);
	value = numeral.digits * scale / numeral.divisor;
	if (scale == 0 || isinf(value))
		return false;
	parser_put_result_value(parser, field, value);
	return true;
}

bool parser_put(struct parser *parser, const char *instance, const char *name, const char *word)
{
	return parser_put_word(parser, parser_field(parser, instance, name, NULL), word);
}

void parser_undo_line(struct parser *parser)
{
	while (parser->record.count > parser->line_start)
		parser->values[--parser->record.count].field->record = 0;
	parser->setup.warnings->unread_values -= parser->line_unread;
	parser->line_unread = 0;
	parser->record_is_open &= parser->record.count > 0 || parser->record_may_be_empty;
}

void parser_reject(struct parser *parser, const char *line)
{
	struct warnings *warnings = parser->setup.warnings;

	if (warnings->lines++ > 0)
		return;
	snprintf(warnings->example, sizeof(warnings->example), "%s", line + strspn(line, " \t"));
	warnings->example_line = parser->line_number;
}

void parser_note(const struct parser *parser, const char *note)
{
	struct strings *notes = &parser->setup.warnings->notes;

	if (notes->count < NOTES_MAX && strings_find(notes, note) < 0)
		strings_add(notes, note);
}

static bool set_date(struct parser *parser, struct calendar *calendar, const char *word)
{
	int error = calendar_set_date(calendar, word);

	if (error == -EDOM)
		snprintf(parser->time_doubt, sizeof(parser->time_doubt),
			 "the order of day and month in its dates, such as %.12s, depends on the "
			 "locale, so time is empty; give the locale in --as, before the command: "
			 "LC_ALL=en_US for month first, en_GB for day first, or ja_JP for year "
			 "first",
			 word);
	return error != -EINVAL;
}

bool parser_date(struct parser *parser, const char *word)
{
	return set_date(parser, &parser->calendar, word);
}

static void set_zone(struct parser *parser, struct calendar *calendar, const char *word)
{
	calendar->zone = zone_find(word);
	if (calendar->zone.kind == ZONE_UNKNOWN)
		snprintf(parser->time_doubt, sizeof(parser->time_doubt),
			 "its times are in %.10s, which is not the name of one zone and is not "
			 "that of TZ, "
			 "so time is empty; set TZ to the log's, such as TZ=America/Chicago",
			 word);
}

void parser_zone(struct parser *parser, const char *word)
{
	set_zone(parser, &parser->calendar, word);
}

struct stamp parser_read_stamp(struct parser *parser, struct calendar *calendar,
			       const struct stamp_text *text)
{
	if (text->is_epoch)
		return (struct stamp){.base = STAMP_UTC, .ns = text->ns};
	if (*text->date)
		set_date(parser, calendar, text->date);
	else if (text->month && calendar_set_day(calendar, text->year, text->month, text->day) < 0)
		return (struct stamp){0};
	if (*text->zone)
		set_zone(parser, calendar, text->zone);
	return calendar_stamp(calendar, text->ns);
}

void parser_stamp_words(struct parser *parser, const char *date, const char *time)
{
	int64_t time_ns;

	if (!stamp_read_time(time, NULL, &time_ns))
		return;
	if (date)
		parser_date(parser, date);
	parser->line_stamp = calendar_stamp(&parser->calendar, time_ns);
}

char parser_find_delimiter(const struct parser *parser, const char *line)
{
	char found = 0;
	bool is_quoted = false;

	if (parser->declared_delimiter && strchr(line, parser->declared_delimiter))
		return parser->declared_delimiter;
	for (const char *at = line; (at = strpbrk(at, "\";|\t,")); at++) {
		is_quoted ^= *at == '"';
		if (is_quoted || *at == '"')
			continue;
		if (*at == ';' || *at == '|')
			return *at;
		if (found != '\t')
			found = *at;
	}
	return found;
}

void parser_keep_titles(struct parser *parser, const char *line)
{
	buffer_resize(&parser->titles, 0);
	buffer_add_text(&parser->titles, line);
}

void format_process(char instance[static FIELD_NAME_MAX], const char *pid, const char *name,
		    size_t length)
{
	if (length > PROCESS_NAME_MAX)
		length = PROCESS_NAME_MAX;
	while (length > 0 && name[length - 1] == ' ')
		length--;
	snprintf(instance, FIELD_NAME_MAX, "%.20s%s%.*s", pid, length ? ":" : "", (int)length,
		 name);
}

bool parser_put_unfit(struct parser *parser, struct field *field)
{
	parser->setup.warnings->unfit_values += field != NULL;
	return parser_put_value(parser, field, NAN);
}

void parser_count_unread(struct parser *parser, const char *name, const char *text)
{
	struct warnings *warnings = parser->setup.warnings;

	parser->line_unread++;
	if (warnings->unread_values++ == 0)
		snprintf(warnings->unread_example, sizeof(warnings->unread_example), "%.40s%s%.50s",
			 name, *name ? " = " : "", text);
}

double parser_cut_value(struct parser *parser)
{
	parser_note(parser, "the last line has no newline, so its last number may be cut short and "
			    "is left out");
	return NAN;
}

void format_close_label(struct buffer *labels, size_t start)
{
	const char *comma = strchr(labels->data + start, ',');
	AUTO_FREE char *value = NULL;

	if (!comma || !strchr(comma, '='))
		return;
	value = xstrdup(labels->data + start);
	buffer_resize(labels, start);
	buffer_printf(labels, "\"%s\"", value);
}

const char *format_fit(struct buffer *text)
{
	const char *bytes = buffer_text(text);
	size_t kept = FITTED_BYTES;
	uint32_t first, second;

	if (text->size <= FIELD_NAME_MAX)
		return buffer_text(text);
	first = libdeflate_crc32(0, bytes, text->size);
	second = libdeflate_adler32(1, bytes, text->size);
	/* Not within a UTF-8 character. */
	while (kept > 0 && (bytes[kept] & 0xc0) == 0x80)
		kept--;
	buffer_resize(text, kept);
	buffer_printf(text, "~%08x%08x", first, second);
	return text->data;
}
