/* Cutting output into clean lines for a format, and counting those that it does not understand. */
#include "parse/parser.h"

#include <ctype.h>
#include <string.h>

#include "base/memory.h"
#include "base/text.h"
#include "parse/format.h"

#define BYTE_ORDER_MARK "\xef\xbb\xbf"

struct parser *parser_new(const struct parser_setup *setup)
{
	struct parser *parser = xcalloc(1, sizeof(*parser));

	parser->setup = *setup;
	parser->format = setup->format ?: &format_generic;
	parser->state = xcalloc(1, parser->format->state_size + 1);
	parser->numerals = numerals_in_locale(setup->locale);
	parser->numerals.style = parser->format->numerals;
	parser->next_starts_run = true;
	parser->calendar.order = date_order_in_locale(setup->time_locale);
	parser->added.calendar.order = parser->calendar.order;
	parser->own_stamps = parser->format->own_stamps;
	parser->origins = parser->format->origins;
	parser->marks_records = parser->format->marks_records;
	if (parser->format->start)
		parser->format->start(parser);
	return parser;
}

void parser_free(struct parser *parser)
{
	if (!parser)
		return;
	if (parser->format->stop)
		parser->format->stop(parser);
	words_free(&parser->words);
	words_free(&parser->header);
	buffer_free(&parser->titles);
	buffer_free(&parser->partial);
	buffer_free(&parser->clean);
	free(parser->values);
	free(parser->state);
	free(parser);
}

void parser_set_prefix(struct parser *parser, const char *prefix)
{
	parser->prefix = prefix;
}

/* Returns the last byte of the escape sequence that starts at `at`. */
static const char *skip_escape(const char *at, const char *end)
{
	if (++at < end && (*at == '(' || *at == ')'))
		at++;
	else if (at < end && *at == '[')
		for (at++; at < end && *at >= ' ' && *at < '@';)
			at++;
	return at < end ? at : end - 1;
}

/*
 * Removes colours and NULs, and replaces a no-break space outside a number with a space. If the
 * cursor moves back, the text drawn last wins.
 */
static const char *clean_line(struct parser *parser)
{
	const struct buffer *line = &parser->partial;
	const char *at = buffer_text(line), *end = at + line->size;
	struct buffer *clean = &parser->clean;
	char *out;

	parser->line_was_redrawn = false;
	if (!parser->partial_needs_cleaning)
		return at;
	if (text_starts_with(at, BYTE_ORDER_MARK))
		at += strlen(BYTE_ORDER_MARK);
	buffer_resize(clean, 0);
	for (out = buffer_reserve(clean, line->size); at < end; at++) {
		if (*at == '\033') {
			at = skip_escape(at, end);
			out = *at == 'u' ? clean->data : out;
			parser->line_was_redrawn |= *at == 'u' || *at == 's';
		} else if (at[0] == '\xc2' && at[1] == '\xa0' &&
			   !(out > clean->data && isdigit((unsigned char)out[-1]) &&
			     isdigit((unsigned char)at[2]))) {
			*out++ = ' ';
			at++;
		} else if (*at) {
			*out++ = *at;
		}
	}
	buffer_resize(clean, (size_t)(out - clean->data));
	return clean->data;
}

static void refuse_line(struct parser *parser, const char *line, bool is_cut)
{
	struct warnings *warnings = parser->setup.warnings;

	parser_undo_line(parser);
	parser->record.is_whole = false;
	parser_reject(parser, line);
	warnings->cut_lines += is_cut;
	warnings->locale_lines += !is_cut && parser->line_is_ambiguous;
	warnings->crowded_lines += !is_cut && parser->line_is_crowded;
}

static bool try_line(struct parser *parser, const char *line)
{
	parser->line_length = line == parser->partial.data ? parser->partial.size : strlen(line);
	parser->line_stamp = (struct stamp){0};
	return parser->format->line(parser, line);
}

static bool understand(struct parser *parser, const char *line)
{
	if (try_line(parser, line))
		return true;
	if (!parser->setup.is_saved)
		return false;
	parser_undo_line(parser);
	line = added_stamps_retry(parser, line);
	if (!line)
		return false;
	words_split(&parser->words, line);
	return parser->words.count == 0 || try_line(parser, line);
}

static void read_line(struct parser *parser, const char *line)
{
	bool is_understood = !parser->partial_is_lost && understand(parser, line);

	if (!is_understood)
		refuse_line(parser, line, parser->line_is_open);
	else if (parser->partial_is_stale && parser->record.count > parser->line_start)
		refuse_line(parser, line, true);
	else if (parser->record.stamp.base == STAMP_NONE)
		parser->record.stamp = parser->line_stamp;
	parser->setup.warnings->value_lines += parser->record.count > parser->line_start;
	added_stamps_end_line(parser, is_understood);
	parser->blank_lines = 0;
}

/* Excel's line sep=; names the delimiter. It may be quoted, or padded with empty cells. */
static bool take_delimiter(struct parser *parser, const char *line)
{
	line += *line == '"';
	if (*line != 's' || !text_starts_with(line, "sep=") || !line[4] ||
	    isalnum((unsigned char)line[4]) || line[5 + strspn(line + 5, "\",;\t ")])
		return false;
	parser->declared_delimiter = line[4];
	return true;
}

static void end_line(struct parser *parser)
{
	const char *whole = clean_line(parser);
	const char *line = parser->setup.is_saved ? added_stamps_strip(parser, whole) : whole;

	parser->line_number++;
	parser->line_unread = 0;
	parser->line_start = parser->record.count;
	parser->line_is_ambiguous = parser->line_is_crowded = false;
	words_split(&parser->words, line ?: whole);
	if (!line)
		refuse_line(parser, whole, true);
	else if (parser->words.count == 0)
		parser->blank_lines += parser->blank_lines < INT16_MAX;
	else if (!parser->setup.is_saved ||
		 !(take_delimiter(parser, line) || added_stamps_take_date(parser, line)))
		read_line(parser, line);
	buffer_resize(&parser->partial, 0);
	parser->partial_is_stale = false;
	parser->partial_is_lost = false;
}

/* A line ends at LF, at CR, or at CRs and then LF. */
void parser_feed(struct parser *parser, const char *data, size_t size)
{
	const char *end = data + size;
	const char *feed = NULL;
	/* Searching all the output at once is much quicker than searching each line. */
	bool has_return = memchr(data, '\r', size);
	bool needs_cleaning = memchr(data, '\0', size) || memchr(data, '\033', size) ||
			      memchr(data, '\xc2', size) || memchr(data, *BYTE_ORDER_MARK, size);

	while (data < end) {
		size_t room = PARSER_LINE_MAX - parser->partial.size;
		const char *stop;
		size_t length;

		if (parser->after_return && (*data == '\r' || *data == '\n')) {
			parser->after_return = *data++ == '\r';
			continue;
		}
		if (!feed || feed < data)
			feed = memchr(data, '\n', (size_t)(end - data)) ?: end;
		stop = has_return ? memchr(data, '\r', (size_t)(feed - data)) ?: feed : feed;
		length = (size_t)(stop - data);
		parser->partial_is_lost |= length > room;
		parser->partial_needs_cleaning =
			needs_cleaning ||
			(parser->partial_needs_cleaning && parser->partial.size > 0);
		buffer_add(&parser->partial, data, length > room ? room : length);
		parser->after_return = stop < end && *stop == '\r';
		if (stop == end)
			return;
		end_line(parser);
		data = stop + 1;
	}
}

static void take_pause(struct parser *parser, bool is_last)
{
	parser->line_start = parser->record.count;
	parser->line_unread = 0;
	if (parser->format->pause)
		parser->format->pause(parser, is_last);
}

void parser_end_sample(struct parser *parser)
{
	const char *rest;

	if (parser->format->ends_lines_late && parser->partial.size > 0)
		end_line(parser);
	rest = clean_line(parser);
	/* JSON's last brace waits for its comma. */
	if (rest[strspn(rest, " \t")] && !rest[strspn(rest, " \t}]")])
		end_line(parser);
	rest = clean_line(parser);
	parser->partial_is_stale = rest[strspn(rest, " \t")];
	parser->record.is_whole &= !parser->partial_is_stale;
	take_pause(parser, false);
	parser_end_record(parser);
}

void parser_pause(struct parser *parser)
{
	const char *rest = buffer_text(&parser->partial);
	size_t size = parser->partial.size;

	if (parser->format->ends_lines_late || !rest[strspn(rest, " \t}]")] ||
	    rest[size - 1] == '\r')
		parser_end_sample(parser);
}

void parser_skip(struct parser *parser)
{
	buffer_resize(&parser->partial, 0);
	parser->partial_is_stale = false;
	parser->partial_is_lost = false;
	parser->record.is_whole = false;
	parser_end_record(parser);
	if (parser->format->skip)
		parser->format->skip(parser);
}

void parser_finish(struct parser *parser, bool is_whole)
{
	parser->line_is_open = !is_whole;
	if (parser->partial.size > 0)
		end_line(parser);
	parser->line_is_open = false;
	take_pause(parser, true);
	parser->record.is_whole &= is_whole || parser->blank_lines > 0;
	parser_end_record(parser);
	added_stamps_finish(parser);
}
