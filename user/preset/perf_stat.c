#include "event/counter_file.h"
#include "preset/perf.h"

#include <ctype.h>
#include <fnmatch.h>
#include <stdio.h>
#include <string.h>

#include "base/number.h"
#include "base/text.h"
#include "base/units.h"
#include "parse/token.h"

#define TEXT_MAX 120

struct perf {
	char time[TEXT_MAX]; /* of the last line */
	int64_t time_ns;
	int64_t window_ns;
	bool in_summary;
	bool has_decimal_comma;
	char event[TEXT_MAX]; /* the last, for a metric on a line of its own */
};

/* One line, whatever its form. What it lacks is "". */
struct count {
	char time[TEXT_MAX];
	char instance[TEXT_MAX];
	char value[TEXT_MAX];
	char unit[TEXT_MAX];
	char event[TEXT_MAX];
	char cgroup[TEXT_MAX];
	char metric[TEXT_MAX];
	char metric_unit[TEXT_MAX];
};

static void append(char text[static TEXT_MAX], const char *separator, const char *more)
{
	size_t length = strlen(text);

	if (length > 0 && *separator && length + 1 < TEXT_MAX)
		text[length++] = *separator;
	*(char *)mempcpy(text + length, more, strnlen(more, TEXT_MAX - 1 - length)) = '\0';
}

static bool is_count(const char *word)
{
	return numeral_is(word) || text_starts_with(word, "<not");
}

static bool is_digits(const char *word)
{
	return *word && !word[strspn(word, "0123456789")];
}

/* A socket, die, core or node is followed by the number of its CPUs. */
static bool is_aggregate(const char *word)
{
	return (*word == 'S' || *word == 'N') && isdigit((unsigned char)word[1]) &&
	       !word[strspn(word, "SNDCLI-0123456789")];
}

/* A unit stands one space after the count, and an event that has none further off. */
static bool is_unit(const struct words *words, size_t at)
{
	return words_offset(words, at) ==
	       words_offset(words, at - 1) + strlen(words->at[at - 1]) + 1;
}

/* time [instance [cpus]] count [unit] event [cgroup] [# metric unit] [(multiplexed%)] */
static bool read_plain(const struct words *words, struct count *count)
{
	size_t at = 1, end = 1;

	while (end < words->count && strcmp(words->at[end], "#") != 0 &&
	       (end < 3 || fnmatch("(*%)", words->at[end], 0) != 0))
		end++;
	append(count->time, "", words->at[0]);
	while (at < end && !is_count(words->at[at]))
		append(count->instance, " ", words->at[at++]);
	if (is_aggregate(count->instance) && at < end)
		at++;
	if (at < end) {
		append(count->value, "", words->at[at++]);
		if (*count->value == '<' && at < end)
			append(count->value, " ", words->at[at++]);
		if (end - at == 3 || (end - at == 2 && is_unit(words, at)))
			append(count->unit, "", words->at[at++]);
		if (at == end || end - at > 2 || numeral_is(words->at[at]))
			return false;
		append(count->event, "", words->at[at++]);
		append(count->cgroup, "", at < end ? words->at[at] : "");
	}
	if (end + 1 < words->count && *words->at[end] == '#') {
		char *percent = strchr(words->at[++end], '%');

		append(count->metric, "", words->at[end]);
		count->metric[strcspn(count->metric, "%")] = '\0';
		append(count->metric_unit, "", percent ? percent : "");
		while (++end < words->count && *words->at[end] != '(')
			append(count->metric_unit, " ", words->at[end]);
	}
	return *count->event || *count->metric;
}

static size_t count_slashes(const char *text)
{
	size_t count = 0;

	for (; *text; text++)
		count += *text == '/';
	return count;
}

/*
 * time,[instance,[cpus,]]count,unit,event,[cgroup,]running,percent,metric,unit. A decimal comma
 * splits a number in two, but a unit is never digits, so the halves can be told and joined.
 */
static bool read_cells(struct perf *perf, const struct words *cells, char separator,
		       struct count *count)
{
	char *const *at = cells->at + 1, *const *end = cells->at + cells->count;

	append(count->time, "", cells->at[0]);
	if (at < end && **at && !is_count(*at))
		append(count->instance, "", *at++);
	if (at < end && is_aggregate(count->instance))
		at++;
	if (end - at < 5)
		return false;
	append(count->value, "", *at++);
	if (separator == ',' && is_digits(*at))
		append(count->value, ",", *at++);
	append(count->unit, "", *at++);
	append(count->event, "", *at++);
	/* cpu/event=0x3c,umask=0/ */
	while (separator == ',' && count_slashes(count->event) == 1 && at < end && !is_digits(*at))
		append(count->event, ",", *at++);
	if (at < end && **at && !numeral_is(*at))
		append(count->cgroup, "", *at++);
	if (*count->event && (end - at < 2 || !numeral_is(at[0]) || !numeral_is(at[1])))
		return false;
	if (*count->event)
		perf->has_decimal_comma = !strchr(at[1], '.');
	/* With a decimal comma, perf cuts a metric's fraction off. */
	if (end - at >= 2 && (end - at >= 4 || !*count->event) && !perf->has_decimal_comma) {
		append(count->metric, "", end[-2]);
		append(count->metric_unit, "", end[-1]);
	}
	return true;
}

static char *find_target(struct count *count, const char *key)
{
	const struct {
		const char *keys;
		char *text;
	} targets[] = {
		{" interval ", count->time},
		{" cpu core die socket node thread cache cluster ", count->instance},
		{" counter-value ", count->value},
		{" unit ", count->unit},
		{" event ", count->event},
		{" cgroup ", count->cgroup},
		{" metric-value ", count->metric},
		{" metric-unit ", count->metric_unit},
	};

	for (size_t i = 0; i < COUNT_OF(targets); i++)
		if (word_in(key, targets[i].keys))
			return targets[i].text;
	return NULL;
}

static bool read_json(const char *line, struct count *count)
{
	struct token key, value;

	if (!token_next(&line, &key))
		return false;
	while (token_next(&line, &key) && key.type == TOKEN_KEY && token_next(&line, &value)) {
		char *target = find_target(count, key.text);

		if (strcmp(key.text, "cpu") == 0)
			append(count->instance, "", "CPU");
		if (target)
			append(target, "", value.text);
	}
	return strcmp(key.text, "}") == 0;
}

/*
 * Two metrics are left out. Events per second are per second of CPU time, not of the window, and
 * CPUs utilized is divided by the nominal interval in some versions. The counts give both.
 */
static bool put_metric(struct parser *parser, const char *instance, const struct count *count)
{
	const struct perf *perf = parser->state;
	const char *unit = count->metric_unit;
	char name[2 * TEXT_MAX];

	if (!*count->metric || !*unit || strstr(unit, "/sec") || strstr(unit, "CPUs") ||
	    strcmp(unit, "(null)") == 0 || text_starts_with(count->value, "<"))
		return true;
	snprintf(name, sizeof(name), "%s:%s", perf->event, unit);
	parser->numerals.style = NUMERALS_PLAIN;
	return parser_put_word(
		parser,
		parser_field(parser, instance, name,
			     &(struct meaning){.unit = *unit == '%'               ? "%"
						       : strcmp(unit, "GHz") == 0 ? unit
										  : "",
					       .kind = KIND_RATE}),
		count->metric);
}

static bool read_time(struct parser *parser, const char *text)
{
	struct perf *perf = parser->state;
	const char *point = strchr(text, '.');
	char duration[TEXT_MAX + 1];
	int64_t time_ns;

	if (!point || strlen(point + 1) < 6)
		return false;
	if (strcmp(text, perf->time) != 0) {
		snprintf(duration, sizeof(duration), "%ss", text);
		if (units_parse_duration(duration, &time_ns) < 0 || time_ns < 0)
			return false;
		/* A log may hold several runs of perf, each from 0. */
		perf->window_ns = time_ns - (time_ns > perf->time_ns ? perf->time_ns : 0);
		perf->time_ns = time_ns;
		snprintf(perf->time, sizeof(perf->time), "%s", text);
	}
	parser_stamp(parser, (struct stamp){.base = STAMP_RELATIVE, .ns = perf->time_ns});
	parser->record.window_ns = perf->window_ns;
	return true;
}

static bool put_count(struct parser *parser, struct count *count, enum numeral_style style)
{
	struct perf *perf = parser->state;

	if (!read_time(parser, count->time))
		return false;
	if (*count->cgroup)
		append(count->instance, ":", count->cgroup);
	if (!*count->event)
		return *count->metric && put_metric(parser, count->instance, count);
	memcpy(perf->event, count->event, sizeof(perf->event));
	parser->numerals.style = style;
	return *count->value &&
	       parser_put_word(
		       parser,
		       parser_field(parser, count->instance, count->event,
				    &(struct meaning){.unit = count->unit, .kind = KIND_COUNT}),
		       count->value) &&
	       put_metric(parser, count->instance, count);
}

static bool read_line(struct parser *parser, const char *line)
{
	struct perf *perf = parser->state;
	struct words *words = &parser->words;
	const char *first = words->at[0];
	const char *time = line + strspn(line, " \t\"");
	char separator = time[strspn(time, "0123456789.\"")];
	struct count count = {0};

	if (*first == '#') {
		perf->in_summary = false;
		return true;
	}
	perf->in_summary |= strstr(line, "Performance counter stats") != NULL;
	if (perf->in_summary && perf->time_ns == 0)
		parser_note(parser, "perf stat gives only a summary without -I; add -I 1000");
	if (perf->in_summary || text_starts_with(first, "summary"))
		return true;
	if (*first == '{')
		return read_json(line, &count) &&
		       (!*count.time || put_count(parser, &count, NUMERALS_PLAIN));
	if (separator == ' ' || !separator)
		return read_plain(words, &count) && put_count(parser, &count, NUMERALS_GROUPED);
	words_split_cells(words, line, separator);
	return read_cells(perf, words, separator, &count) &&
	       put_count(parser, &count, NUMERALS_GROUPED);
}

static const struct origin origins[] = {{NULL, COUNTER_PERF, 0}};

const struct format format_perf = {
	.origins = origins,
	.state_size = sizeof(struct perf),
	.ends_in_names = true,
	.marks_records = true,
	.line = read_line,
};
