#include "view/analysis/load.h"

#include <errno.h>
#include <inttypes.h>

#include "base/clock.h"
#include "base/log.h"
#include "base/memory.h"
#include "base/number.h"
#include "base/text.h"
#include "trace/summary.h"

#define NOTICES_MAX 200

struct load {
	struct report *report;
	struct report_run *run;
	struct summary *summary;
	struct report_series *skews;
	int64_t notices;
};

struct report_series *report_add_own(struct report *report, struct report_run *run,
				     struct report_collector *collector, const char *name)
{
	struct report_series *series = report_add_series(report, run, collector, name);

	series->path = xasprintf("%s%s%s", collector->name, *collector->name ? "." : "", name);
	series->instance = xstrdup("");
	series->unit = xstrdup("us");
	series->is_own = true;
	return series;
}

static struct report_collector *new_collector(const char *name, int64_t every)
{
	struct report_collector *collector = xcalloc(1, sizeof(*collector));

	collector->name = xstrndup(name, 64);
	collector->every = clamp64(every, 1, INT32_MAX);
	return collector;
}

static int check_size(const struct load *load)
{
	if (load->report->values <= REPORT_VALUES_MAX)
		return 0;
	return log_fail(-E2BIG,
			"%s takes the report past %d values, which is more than a page can hold; "
			"choose a part with --from, --to or --columns",
			load->run->name, REPORT_VALUES_MAX);
}

static int take_event(void *context, const struct event *event)
{
	struct load *load = context;
	struct report_run *run = load->run;
	const char *text = event->text ? event->text : "";

	summary_add(load->summary, event);
	if (event->type == EVENT_COLLECTOR && event->collector != NO_COLLECTOR &&
	    !run->collectors[event->collector]) {
		struct report_collector *collector = new_collector(text, event->declared.every);

		run->collectors[event->collector] = collector;
		collector->errors = report_add_own(load->report, run, collector, "error_us");
	}
	if (event->type == EVENT_NOTICE && load->notices++ < NOTICES_MAX)
		json_array_append_new(run->notices, json_pack("[Io]", (json_int_t)event->time_ns,
							      text_json(text)));
	return 0;
}

static void take_column(void *context, struct table_column *column)
{
	const struct load *load = context;
	struct report_collector *collector = load->run->collectors[column->collector->index];
	struct report_series *series;

	if (column->is_label)
		return;
	series = report_add_series(load->report, load->run, collector, column->name);
	if (!collector->preset && column->collector->preset)
		collector->preset = xstrdup(column->collector->preset);
	series->path = xstrdup(column->path);
	series->instance = xstrdup(column->instance);
	series->unit = xstrdup(column->unit);
	series->kind = column->kind;
	series->is_own = column->own != OWN_COLUMN_NONE;
	for (size_t i = 0; column->was_zero && i < collector->samples.count; i++)
		if (collector->samples.at[i].is_whole)
			report_set(load->report, series, i, 0);
	column->user = series;
}

static void take_span(struct report_collector *collector, int64_t span_ns)
{
	if (span_ns != NO_DURATION)
		histogram_add(&collector->spans_ns, span_ns);
}

static void take_sample(const struct load *load, const struct table_sample *sample,
			struct report_row *row)
{
	struct report_collector *collector = load->run->collectors[sample->collector->index];
	size_t sample_index = collector->samples.count;

	ARRAY_ADD(collector->samples,
		  {
			  .row = load->run->rows.count - 1,
			  .window_s =
				  sample->window_ns > 0 ? (double)sample->window_ns / SECOND : NAN,
			  .is_whole = sample->is_whole,
		  });
	load->report->values += 3;
	if (sample->outcome == TABLE_MISSED)
		return;
	for (size_t i = 0; i < sample->cell_count; i++)
		if (sample->cells[i].column->user)
			report_set(load->report, sample->cells[i].column->user, sample_index,
				   sample->cells[i].value);
	if (sample->is_passive)
		return;
	row->least_error_ns = min64(row->least_error_ns, sample->error_ns);
	row->most_error_ns = max64(row->most_error_ns, sample->error_ns);
	report_set(load->report, collector->errors, sample_index,
		   round((double)sample->error_ns / US));
	collector->bases[sample->reading.basis]++;
	collector->estimated_instants += sample->reading.is_estimated;
	collector->estimated_spans += sample->reading.span_is_estimated;
	take_span(collector, sample->reading.span_ns);
}

static int take_row(void *context, const struct table_row *given)
{
	struct load *load = context;
	struct report_run *run = load->run;
	struct report_row *row = ARRAY_ADD(run->rows, {0});

	if (run->rows.count == 1) {
		run->period_ns = clamp64(given->period_ns, 1, NEVER / 8);
		run->offset_ns = given->offset_ns;
		run->origin_ns = given->time_ns - given->elapsed_ns;
		run->origin_wall_ns = given->at_ns - given->elapsed_ns;
	}
	*row = (struct report_row){
		.barrier = given->barrier,
		.elapsed_ns = given->elapsed_ns,
		.skew_ns = given->skew_ns,
		.least_error_ns = NEVER,
		.most_error_ns = -NEVER,
		.phase = report_phase(load->report, given->phase),
	};
	ARRAY_ADD(run->own->samples, {.row = run->rows.count - 1, .window_s = NAN});
	if (given->skew_ns != NO_DURATION)
		report_set(load->report, load->skews, run->rows.count - 1,
			   (double)given->skew_ns / US);
	take_span(run->own, table_row_span_ns(given));
	for (size_t i = 0; i < given->sample_count; i++)
		take_sample(load, &given->samples[i], row);
	load->report->values += 9;
	return check_size(load);
}

static int take_episode(void *context, const struct episode *episode)
{
	struct load *load = context;
	struct report_collector *collector = episode->collector == NO_COLLECTOR
						     ? load->run->own
						     : load->run->collectors[episode->collector];
	struct report_mark mark = {.begin_ns = episode->begin_ns, .end_ns = episode->end_ns};

	if (episode->mark) {
		mark.depth = episode->mark->depth;
		mark.never_ended = episode->mark->never_ended;
		mark.fields =
			json_object_size(episode->fields) ? json_incref(episode->fields) : NULL;
		report_add_mark(load->report, load->run, episode->mark->name,
				episode->kind == EPISODE_SPAN ? episode->mark->path : NULL, mark);
	} else if (episode->kind == EPISODE_WORKLOAD) {
		load->run->workload = mark;
	} else if (collector) {
		ARRAY_ADD(collector->episodes[episode->kind], round((double)mark.begin_ns / US));
		ARRAY_ADD(collector->episodes[episode->kind], round((double)mark.end_ns / US));
		load->report->values += 2;
	}
	return check_size(load);
}

/* Nobody reads a chart of a counter that only climbs. One that falls has wrapped or restarted. */
static void differentiate(const struct report_run *run, struct report_series *series)
{
	const struct report_sample *samples = series->collector->samples.at + series->first;
	double *values = series->values.at;
	char *unit = xasprintf("%s/s", series->unit);

	for (size_t i = series->values.count; i-- > 0;) {
		double period_s =
			(double)series->collector->every * (double)run->period_ns / SECOND;
		double apart_s = i == 0 ? NAN
					: (double)(run->rows.at[samples[i].row].elapsed_ns -
						   run->rows.at[samples[i - 1].row].elapsed_ns) /
						  SECOND;
		/* A window that is far from that starts at a surplus sample, which gave no row. */
		double window_s = fabs(samples[i].window_s - apart_s) < period_s / 10
					  ? samples[i].window_s
					  : apart_s;
		double rate = i > 0 && apart_s < 1.5 * period_s && values[i] >= values[i - 1]
				      ? (values[i] - values[i - 1]) / window_s
				      : NAN;
		double scale = rate > 0 ? pow(10, fmax(5 - floor(log10(rate)), 0)) : 1;

		values[i] = round(rate * scale) / scale;
	}
	free(series->unit);
	series->unit = unit;
	series->kind = KIND_RATE;
	series->was_total = true;
}

int report_load(struct report *report, const char *where, struct extract_selection *selection)
{
	struct report_run *run = ARRAY_ADD(report->runs, {0});
	struct load load = {.report = report, .run = run, .summary = summary_new()};
	struct extract_handlers handlers = {&load, take_event, take_column, take_row, take_episode};
	int result;

	run->name = where;
	run->notices = json_array();
	run->own = new_collector("", 1);
	load.skews = report_add_own(report, run, run->own, "skew_us");
	result = extract_read(where, selection, &handlers, &run->warnings);
	run->summary = summary_json(load.summary);
	summary_free(load.summary);
	if (result < 0)
		return result;
	if (run->rows.count == 0)
		return log_fail(-ENODATA, "%s has no rows%s", where,
				selection->from || selection->to
					? " between --from and --to"
					: ": its measured part had no barrier; lockstep events "
					  "shows what happened");
	if (load.notices > NOTICES_MAX)
		strings_adopt(&run->warnings,
			      xasprintf("%" PRId64 " later messages are in lockstep events",
					load.notices - NOTICES_MAX));
	for (size_t i = 0; i < run->series.count; i++)
		if (run->series.at[i]->kind == KIND_TOTAL)
			differentiate(run, run->series.at[i]);
	return 0;
}
