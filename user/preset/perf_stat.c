/* The lines of perf stat -I, as records. */
#include "preset/perf.h"

#include <stdio.h>
#include <string.h>

#include "base/clock.h"
#include "base/text.h"
#include "base/units.h"
#include "event/counter_file.h"

#define STARTED "# started on "
/*
 * Appended runs of one sample each have times such as 1.0010 and 1.0012. A second time that is less
 * than 1/50 later than the first is taken for another run's.
 */
#define SECOND_WINDOW_PART 50

/*
 * Two metrics are left out. Events per second are per second of CPU time, not of the window, and
 * CPUs utilized is divided by the nominal interval in some versions. The counts give both.
 */
static bool is_left_out(const char *title)
{
	return !*title || strstr(title, "/sec") || strstr(title, "CPUs") ||
	       strcmp(title, "(null)") == 0;
}

static bool put_mean(struct parser *parser, const char *instance, const char *name,
		     const char *title, const char *word)
{
	struct meaning meaning = {
		.unit = *title == '%'                    ? "%"
			: text_starts_with(title, "GHz") ? "GHz"
							 : "",
		.kind = KIND_RATE,
	};

	parser->numerals.style = NUMERALS_PLAIN;
	return parser_put_word(parser, parser_field(parser, instance, name, &meaning), word);
}

/*
 * The title "%  tma_retiring" is a unit and a name. On a hybrid processor, the column is named as
 * perf names an event: cpu_atom/tma_retiring/.
 */
bool perf_put_named_metric(struct parser *parser, const char *instance, const char *pmu,
			   const char *title, const char *word)
{
	const char *space = strrchr(title, ' ');
	const char *plain = space && strchr(space, '_') ? space + 1 : title;
	char name[2 * PERF_TEXT_MAX + 2];

	if (is_left_out(title))
		return true;
	snprintf(name, sizeof(name), *pmu ? "%.100s/%.120s/" : "%.100s%.120s", pmu, plain);
	return put_mean(parser, instance, name, strchr(word, '%') ? "%" : title, word);
}

static bool put_metric(struct parser *parser, const struct perf_line *line)
{
	const struct perf *perf = parser->state;
	const char *bracket = strchr(perf->group, '(');
	char name[2 * PERF_TEXT_MAX];

	if (!*line->metric || is_left_out(line->metric_unit) || *line->value == '<')
		return true;
	if (line->metric_is_cut) {
		parser_note(parser,
			    "with a decimal comma, perf cuts its metrics' fractions off, so they "
			    "have no columns; run it with LC_ALL=C");
		return true;
	}
	if (perf->in_group) {
		snprintf(name, sizeof(name), "%.*s", bracket ? (int)strcspn(bracket + 1, ")") : 0,
			 bracket ? bracket + 1 : "");
		return perf_put_named_metric(parser, line->instance, name, line->metric_unit,
					     line->metric);
	}
	snprintf(name, sizeof(name), "%s:%s", perf->event, line->metric_unit);
	return put_mean(parser, line->instance, name, line->metric_unit, line->metric);
}

/* With more events than counters, perf counts each for a part of the window, and scales it up. */
static bool put_running(struct parser *parser, const struct perf_line *line)
{
	struct perf *perf = parser->state;
	struct numeral share;
	bool is_part = numeral_read(&(struct numerals){.style = NUMERALS_PLAIN}, line->running,
				    &share) == 0 &&
		       share.digits < 100 * share.divisor && *line->value != '<';
	char name[2 * PERF_TEXT_MAX];

	if (!*line->running || (!is_part && !perf->has_running))
		return true;
	snprintf(name, sizeof(name), "%s:running", perf->in_group ? perf->group : perf->event);
	if (parser_has(parser, line->instance, name) ||
	    (!is_part && !parser_knows(parser, line->instance, name)))
		return true;
	perf->has_running = true;
	parser_note(parser,
		    "some events were counted for only a part of the window, and perf scaled "
		    "them up; the column EVENT:running gives that part, in percent");
	return put_mean(parser, line->instance, name, "%", line->running);
}

/* `origin` is the time of its start, if that is known. */
static void begin_run(struct parser *parser, struct stamp origin)
{
	struct perf *perf = parser->state;

	parser_begin_run(parser, false);
	if (origin.base < STAMP_LOCAL || !parser->setup.is_saved)
		origin = (struct stamp){.base = STAMP_RELATIVE, .era = parser->records};
	perf->origin = origin;
	perf->time_ns = perf->samples = 0;
	*perf->time = '\0';
}

/* A log may hold several runs of perf, each from 0. */
static bool is_of_another_run(const struct parser *parser, int64_t time_ns)
{
	const struct perf *perf = parser->state;

	return time_ns <= perf->time_ns ||
	       (parser->setup.is_saved && perf->samples == 1 &&
		time_ns - perf->time_ns < perf->time_ns / SECOND_WINDOW_PART);
}

bool perf_read_time(struct parser *parser, const char *text)
{
	struct perf *perf = parser->state;
	struct stamp date = added_stamps_fresh_date(parser), stamp;
	const char *point = strchr(text, '.');
	char duration[PERF_TEXT_MAX + 1];
	int64_t time_ns;

	if (!point || strlen(point + 1) < 6 || strlen(text) >= PERF_TEXT_MAX)
		return false;
	if (strcmp(text, perf->time) != 0) {
		snprintf(duration, sizeof(duration), "%ss", text);
		if (units_parse_duration(duration, &time_ns) < 0 || time_ns < 0 ||
		    time_ns > NEVER / 8)
			return false;
		if (!perf->origin.base || is_of_another_run(parser, time_ns))
			begin_run(parser, date);
		perf->window_ns = time_ns - perf->time_ns;
		perf->time_ns = time_ns;
		perf->samples++;
		snprintf(perf->time, sizeof(perf->time), "%s", text);
	}
	stamp = perf->origin;
	stamp.ns += perf->time_ns;
	parser_stamp(parser, stamp);
	parser->record.window_ns = perf->window_ns;
	return true;
}

static bool put_line(struct parser *parser, struct perf_line *line, enum numeral_style style)
{
	struct perf *perf = parser->state;
	size_t length = strlen(line->instance);

	if (!perf_read_time(parser, line->time))
		return false;
	if (*line->cgroup)
		snprintf(line->instance + length, PERF_TEXT_MAX - length, "%s%.100s",
			 length ? ":" : "", line->cgroup);
	if (*line->group)
		memcpy(perf->group, line->group, sizeof(perf->group));
	perf->in_group = !*line->event && (perf->in_group || line->begins_group);
	if (*line->event) {
		struct meaning meaning = {.unit = line->unit, .kind = KIND_COUNT};

		memcpy(perf->event, line->event, sizeof(perf->event));
		parser->numerals.style = style;
		if (!*line->value ||
		    !parser_put_word(parser,
				     parser_field(parser, line->instance, line->event, &meaning),
				     line->value))
			return false;
	} else if (!*line->metric && !line->begins_group) {
		return false;
	}
	return put_metric(parser, line) && put_running(parser, line);
}

static bool read_comment(struct parser *parser, const char *line)
{
	struct perf *perf = parser->state;
	struct stamp_text text;

	perf->in_summary = false;
	if (text_starts_with(line, STARTED) && stamp_text_read_line(line + strlen(STARTED), &text))
		begin_run(parser, parser_read_stamp(parser, &parser->calendar, &text));
	return true;
}

static bool read_json(struct parser *parser, const char *text)
{
	struct perf_line line = {0};

	if (!perf_read_json(text, &line))
		return false;
	if (!*line.time)
		return true;
	if (!*line.event && !*line.metric_unit && !line.begins_group)
		return perf_read_metric_json(parser, text, &line);
	return put_line(parser, &line, NUMERALS_PLAIN);
}

static bool read_line(struct parser *parser, const char *text)
{
	struct perf *perf = parser->state;
	struct words *words = &parser->words;
	const char *first = words->at[0];
	const char *time = text + strspn(text, " \t\"");
	char separator = time[strspn(time, "0123456789.\"")];
	struct perf_line line = {0};

	if (perf_read_metric_header(parser, text) || *first == '#')
		return read_comment(parser, text);
	perf->in_summary |= strstr(text, "Performance counter stats") != NULL;
	if (perf->in_summary && parser->records == 0 && !parser->record_is_open)
		parser_note(parser, "perf stat gives only a summary without -I; add -I 1000");
	if (perf->in_summary || text_starts_with(first, "summary"))
		return true;
	if (*first == '{')
		return read_json(parser, text);
	separator = (char)(separator == ' ' ? 0 : separator);
	if (separator)
		words_split_cells(words, text, separator);
	if (perf->is_metric_only)
		return perf_read_metric_row(parser, separator);
	if (separator ? !perf_read_cells(perf, words, separator, &line)
		      : !perf_read_plain(words, &line))
		return false;
	/* A line that is cut after its time looks like the start of a group of metrics. */
	return (*line.event || *line.metric_unit || !parser->line_is_open) &&
	       put_line(parser, &line, NUMERALS_GROUPED);
}

/* After a date line, even the same time is another sample's. */
static void flush(struct parser *parser)
{
	*((struct perf *)parser->state)->time = '\0';
}

static void stop(struct parser *parser)
{
	strings_free(&((struct perf *)parser->state)->metrics);
}

static const struct origin origins[] = {{NULL, COUNTER_PERF, 0}};

const struct format format_perf = {
	.origins = origins,
	.state_size = sizeof(struct perf),
	.ends_in_names = true,
	.marks_records = true,
	.line = read_line,
	.flush = flush,
	.stop = stop,
};
