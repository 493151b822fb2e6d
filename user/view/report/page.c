#include "view/report/page.h"

#include <assert.h>

#include "base/number.h"
#include "base/text.h"
#include "event/schema.h"
#include "view/analysis/findings/measures.h"
#include "view/analysis/groups/band.h"
#include "view/analysis/groups/digest.h"
#include "view/analysis/pairs.h"
#include "view/analysis/quantity.h"
#include "view/report/blocks.h"
#include "view/report/statistics.h"

#define DATA_LINE "<!-- data -->"

struct page {
	struct analysis *analysis;
	const struct trial_group *group; /* that is being written */
	struct blocks blocks;
};

/* The page's time: seconds from the first row of the run's side. */
static double seconds(const struct analysis_run *run, double monotonic_ns)
{
	return (monotonic_ns - (double)run->origin_ns + (double)run->shift_ns) / SECOND;
}

/* Each time is in microseconds since the one before, since such differences compress well. */
static json_t *collector_json(struct page *page, const struct analysis_run *run,
			      const struct analysis_collector *collector)
{
	json_t *episodes = json_object(), *bases = json_object(), *span = NULL;
	double last_us = 0;

	for (size_t kind = 0; kind < COUNT_OF(collector->episodes); kind++) {
		const struct numbers *edges = &collector->episodes[kind];

		last_us = round(-seconds(run, 0) * 1e6);
		for (size_t i = 0; i < edges->count; last_us = edges->at[i++])
			blocks_add_number(&page->blocks, edges->at[i] - last_us);
		if (edges->count > 0)
			json_object_set_new(episodes, episode_name((enum episode_kind)kind),
					    blocks_end_numbers(&page->blocks));
	}
	last_us = 0;
	for (size_t i = 0; i < collector->samples.count; i++) {
		double time_us =
			round(((double)run->rows.at[collector->samples.at[i].row].elapsed_ns +
			       (double)run->shift_ns) /
			      US);

		blocks_add_number(&page->blocks, time_us - last_us);
		last_us = time_us;
	}
	for (int basis = 0; basis <= BASIS_SHARED; basis++)
		if (collector->bases[basis] > 0)
			json_object_set_new(bases, basis_labels[basis],
					    json_integer(collector->bases[basis]));
	if (collector->spans_ns.count > 0)
		span = json_pack("{sI sI}", "p50",
				 (json_int_t)histogram_percentile(&collector->spans_ns, 50), "max",
				 (json_int_t)collector->spans_ns.max);
	return json_pack("{so* so sI sI so so sI so so}", "span_ns", span, "bases", bases,
			 "estimated_instants", (json_int_t)collector->estimated_instants,
			 "estimated_spans", (json_int_t)collector->estimated_spans, "name",
			 text_json(collector->name), "preset", text_json(collector->preset),
			 "every", (json_int_t)collector->every, "episodes", episodes, "times",
			 blocks_end_numbers(&page->blocks));
}

/* Six digits of a computed value are enough, and compress much better than seventeen. */
static double shortened(double value)
{
	double scale = value > 0 ? pow(10, fmax(5 - floor(log10(value)), 0)) : 1;

	return round(value * scale) / scale;
}

static json_t *values_json(struct page *page, const double *values, size_t count, bool is_computed)
{
	for (size_t i = 0; i < count; i++)
		blocks_add_number(&page->blocks, is_computed ? shortened(values[i]) : values[i]);
	return blocks_end_numbers(&page->blocks);
}

/* NULL unless the group has several trials. */
static json_t *band_json(struct page *page, const struct analysis_run *run,
			 const struct series *series)
{
	struct band band;
	json_t *json;

	if (page->group->trials.count < 2 || series->role == SERIES_OWN)
		return NULL;
	band = band_of_series(page->analysis, page->group, run, series);
	json = json_pack("[ooo]", values_json(page, band.low, band.count, true),
			 values_json(page, band.median, band.count, true),
			 values_json(page, band.high, band.count, true));
	band_free(&band);
	return json;
}

static json_t *series_json(struct page *page, const struct analysis_run *run,
			   const struct series *series)
{
	static const char *const roles[] = {[SERIES_TOOL] = "tool",
					    [SERIES_PROCESS] = "process",
					    [SERIES_OWN] = "own",
					    [SERIES_MEASURE] = "measure",
					    [SERIES_PROGRAM] = "program"};
	const struct measured *measured =
		series->role == SERIES_MEASURE ? measures_get(run, series->path) : NULL;
	bool is_computed = series->was_total || measured || series->role == SERIES_PROGRAM;
	AUTO_OPENED struct opened opened = series_open(run, series);
	AUTO_FREE char *total_unit = series_total_unit(series);
	json_t *json = json_pack(
		"{sI so so so so so so so ss ss sb sb sI so so* so}", "id", (json_int_t)series->id,
		"collector", text_json(series->collector->name), "path", text_json(series->path),
		"instance", text_json(series->instance), "name", text_json(series->name), "about",
		text_json(measured ? measured->measure->about : series->about), "unit",
		text_json(series->unit), "total_unit", text_json(total_unit), "kind",
		kind_name(series->kind), "role", roles[series->role], "was_total",
		series->was_total, "is_power", series_watts(series) > 0, "first",
		(json_int_t)series->first, "values",
		values_json(page, opened.values, series->values.count, is_computed), "band",
		band_json(page, run, series), "stats",
		statistics_of_series(page->analysis, &opened));

	if (measured)
		json_object_update_new(json, json_pack("{so so so}", "source",
						       text_json(measured->source), "chart",
						       text_json(measured->measure->chart), "least",
						       number_json(measured->measure->least)));
	return json;
}

/* A pid means nothing in another trial. */
static bool is_shown(const struct page *page, const struct series *series)
{
	if (series->role == SERIES_PROCESS && page->group->trials.count > 1)
		return false;
	return series->role == SERIES_OWN || series->values.count > 0;
}

/* Columns that a tool named and never gave a number for, such as perf's <not supported>. */
static json_t *empty_columns_json(const struct analysis_run *run)
{
	json_t *json = json_array();

	ARRAY_EACH (each, run->series)
		if ((*each)->role == SERIES_TOOL && (*each)->values.count == 0)
			json_array_append_new(json, text_json((*each)->path));
	return json;
}

static json_t *marks_json(const struct analysis *analysis, const struct analysis_run *run)
{
	json_t *json = json_array();

	ARRAY_EACH (mark, run->marks) {
		json_t *one = json_pack("{so sf si sO*}", "name", text_json(mark->name), "begin",
					seconds(run, (double)mark->begin_ns), "depth", mark->depth,
					"fields", mark->fields);

		if (mark->phase != NO_PHASE)
			json_object_update_new(
				one,
				json_pack("{sf si sb}", "end", seconds(run, (double)mark->end_ns),
					  "phase", analysis->phases.at[mark->phase].shown,
					  "never_ended", mark->never_ended));
		json_array_append_new(json, one);
	}
	return json;
}

static json_t *notices_json(const struct analysis_run *run)
{
	json_t *json = json_array(), *notice;
	size_t i;

	json_array_foreach (run->notices, i, notice)
		json_array_append_new(
			json, json_pack("[fO]",
					seconds(run, json_number_value(json_array_get(notice, 0))),
					json_array_get(notice, 1)));
	return json;
}

static json_t *run_json(struct page *page, const struct analysis_run *run)
{
	json_t *collectors = json_array(), *series = json_array();

	json_array_append_new(collectors, collector_json(page, run, run->own));
	for (int i = 0; i < COLLECTORS_MAX; i++)
		if (run->collectors[i])
			json_array_append_new(collectors,
					      collector_json(page, run, run->collectors[i]));
	ARRAY_EACH (each, run->series)
		if (is_shown(page, *each))
			json_array_append_new(series, series_json(page, run, *each));
	return json_pack("{so so sI sf sf sf sI sO so so so so so so}", "name",
			 text_json(run->name), "prefix", text_json(run->prefix), "origin_ms",
			 (json_int_t)((run->origin_wall_ns - run->shift_ns) / MS), "period",
			 seconds_of(run->period_ns), "first",
			 seconds_of(run->rows.at[0].elapsed_ns + run->shift_ns), "last",
			 seconds_of(run->rows.at[run->rows.count - 1].elapsed_ns + run->shift_ns),
			 "rows", (json_int_t)run->rows.count, "summary", run->summary, "tracks",
			 collectors, "series", series, "marks", marks_json(page->analysis, run),
			 "notices", notices_json(run), "troubles", texts_json(&run->warnings),
			 "empty", empty_columns_json(run));
}

/*
 * The page has the rows of a group's median trial. The other trials give only a band around them.
 */
static json_t *group_json(struct page *page, const struct groups *groups, size_t index)
{
	json_t *json = digest_of_group(page->analysis, groups, index), *runs = json_array();
	size_t side = groups->at[index].middle;

	page->group = &groups->at[index];
	SIDE_EACH (run, page->analysis, side)
		json_array_append_new(runs, run_json(page, run));
	json_object_update_new(json, json_pack("{so so so}", "runs", runs, "pairs",
					       pairs_of_side(page->analysis, side), "sums",
					       statistics_of_sums(page->analysis, side)));
	return json;
}

static json_t *model_json(const struct report *report)
{
	const struct extract_selection *selection = report->selection;
	json_t *phases = json_array();

	ARRAY_EACH (path, report->analysis->shown)
		json_array_append_new(phases, text_json(*path));
	return json_pack("{ss so so s{so sb} s{so so so} s[]}", "version", LOCKSTEP_VERSION,
			 "title", text_json(report->title), "phases", phases, "goal", "column",
			 text_json(report->groups->goal.column), "is_max",
			 report->groups->goal.is_max, "part", "from", text_json(selection->from),
			 "to", text_json(selection->to), "columns", texts_json(&selection->columns),
			 "sides");
}

void report_write(const struct report *report, const char *html, FILE *out)
{
	const char *place = strstr(html, DATA_LINE);
	struct page page = {.analysis = report->analysis};
	json_auto_t *model = model_json(report);

	assert(place);
	fwrite(html, 1, (size_t)(place - html), out);
	blocks_start(&page.blocks, out);
	for (size_t i = 0; i < report->groups->count; i++)
		json_array_append_new(json_object_get(model, "sides"),
				      group_json(&page, report->groups, i));
	json_object_set_new(model, "notes", texts_json(&report->analysis->notes));
	blocks_finish(&page.blocks, model);
	fputs(place + strlen(DATA_LINE), out);
}
