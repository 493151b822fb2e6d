#include "view/report/page.h"

#include <assert.h>
#include <errno.h>

#include "analysis/statistics/outliers.h"
#include "analysis/statistics/pairs.h"
#include "analysis/statistics/pooled.h"
#include "analysis/summary/means.h"
#include "base/log.h"
#include "base/number.h"
#include "base/text.h"
#include "dataset/phases.h"
#include "event/schema.h"
#include "quantity/histogram.h"
#include "quantity/quantity.h"
#include "view/json/comparison_json.h"
#include "view/json/summary_json.h"
#include "view/report/blocks.h"
#include "view/report/columns.h"
#include "view/report/flame.h"
#include "view/report/timeline.h"
#include "view/report/times.h"

#define DATA_LINE "<!-- data -->"
#define VALUES_MAX 100000000
#define ANCHORED_VALUES_MAX 20000000

struct page {
	struct dataset *dataset;
	const struct rulebook *rules;
	const struct counted_cases *cases;
	const struct comparisons *comparisons;
	bool *is_shown;      /* by column */
	struct shown *shown; /* by case */
	struct blocks blocks;
	size_t anchors; /* the first phases, at which the trials can be lined up */
};

/* Each time is in microseconds since the one before, since such differences compress well. */
static json_t *write_states(struct page *page, const struct host_collector *collector)
{
	json_t *json = json_object();

	ARRAY_EACH (each, collector->host->states) {
		const struct values *edges = &(*each)->edges;
		double last_us = round(-page_seconds(collector->host, 0) * 1e6);
		AUTO_FREE double *times_us = (*each)->collector == collector->index
						     ? values_copy(edges, edges->count)
						     : NULL;

		for (size_t i = 0; times_us && i < edges->count; last_us = times_us[i++])
			blocks_add_number(&page->blocks, times_us[i] - last_us);
		if (times_us && edges->count > 0)
			json_object_set_new(json, episode_name((*each)->kind),
					    blocks_end_next(&page->blocks));
	}
	return json;
}

static json_t *write_times(struct page *page, const struct host_collector *collector)
{
	const struct host *host = collector->host;
	double last_us = 0;

	for (size_t row = 0; row < host->rows; row++) {
		double time_us =
			round(((double)host->elapsed_ns[row] + (double)host->shift_ns) / US);

		if (!sample_at(collector, (ssize_t)row))
			continue;
		blocks_add_number(&page->blocks, time_us - last_us);
		last_us = time_us;
	}
	return blocks_end_next(&page->blocks);
}

/* NULL if there are none. */
static json_t *spans_json(const double *spans_ns, size_t count)
{
	struct histogram *spans = xcalloc(1, sizeof(*spans));
	json_t *json;

	for (size_t i = 0; i < count; i++)
		if (spans_ns[i] < (double)NEVER)
			histogram_add(spans, (int64_t)spans_ns[i]);
	json = spans->count > 0
		       ? json_pack("{sI sI}", "p50", (json_int_t)histogram_percentile(spans, 50),
				   "max", (json_int_t)spans->max)
		       : NULL;
	free(spans);
	return json;
}

/* `longest_ns` has each row's longest span so far, which is that of the host's own collector. */
static json_t *track_json(struct page *page, const struct host_collector *collector,
			  double *longest_ns)
{
	size_t rows = collector->host->rows;
	AUTO_FREE double *spans_ns = values_copy(&collector->fields[SAMPLE_SPAN_NS], rows);
	json_int_t counts[BASIS_SHARED + 1] = {0}, instants = 0, spans = 0;
	json_t *bases = json_object();

	for (size_t row = 0; row < rows; row++) {
		unsigned flags = sample_at(collector, (ssize_t)row);

		if (!(flags & SAMPLE_TIMED)) {
			spans_ns[row] = collector->flags ? NAN : longest_ns[row];
			continue;
		}
		longest_ns[row] = fmax(longest_ns[row], spans_ns[row]);
		counts[flags / SAMPLE_BASIS % 4]++;
		instants += !!(flags & SAMPLE_ESTIMATED);
		spans += !!(flags & SAMPLE_SPAN_ESTIMATED);
	}
	for (int basis = 0; basis <= BASIS_SHARED; basis++)
		if (counts[basis] > 0)
			json_object_set_new(bases, basis_labels[basis],
					    json_integer(counts[basis]));
	return json_pack("{so* so sI sI so so sI so so}", "span_ns", spans_json(spans_ns, rows),
			 "bases", bases, "estimated_instants", instants, "estimated_spans", spans,
			 "name", text_json(collector->name), "preset",
			 text_json(collector->preset ? collector->preset->name : NULL), "every",
			 (json_int_t)collector->every, "episodes", write_states(page, collector),
			 "times", write_times(page, collector));
}

static json_t *tracks_json(struct page *page, const struct host *host)
{
	AUTO_FREE double *longest_ns = values_copy(&(struct values){0}, host->rows);
	json_t *json = json_array();

	ARRAY_EACH (collector, host->collectors)
		json_array_append_new(json, track_json(page, *collector, longest_ns));
	json_array_insert_new(json, 0, track_json(page, &host->own, longest_ns));
	return json;
}

static json_t *marks_json(const struct host *host)
{
	json_t *json = json_array();

	ARRAY_EACH (mark, host->marks) {
		json_t *one = json_pack(
			"{so sf si so*}", "name", text_json(mark->name), "begin",
			page_seconds(host, mark->begin_ns), "depth", mark->depth, "fields",
			mark->fields ? json_loads(mark->fields, JSON_ALLOW_NUL, NULL) : NULL);

		if (mark->path)
			json_object_update_new(one, json_pack("{sf si sb}", "end",
							      page_seconds(host, mark->end_ns),
							      "phase", mark->phase, "never_ended",
							      mark->never_ended));
		json_array_append_new(json, one);
	}
	return json;
}

static json_t *omissions_json(const struct omissions *omissions)
{
	AUTO_STRINGS struct strings texts = {0};

	omissions_to_texts(omissions, &texts);
	return texts_json(&texts);
}

static json_t *run_json(struct page *page, const struct counted_case *of, const struct shown *shown,
			const struct host *host)
{
	json_t *notices = json_array(), *empty = json_array();
	AUTO_OMISSIONS struct omissions omissions = {0};

	host_tell(host, &omissions);
	ARRAY_EACH (notice, host->notices)
		json_array_append_new(notices,
				      json_pack("[fo]", page_seconds(host, notice->time_ns),
						text_json(notice->text)));
	/* A tool named these, and never gave a number for them, as with perf's <not supported>. */
	ARRAY_EACH (column, host->columns)
		if ((*column)->role == COLUMN_TOOL && !(*column)->has_values)
			json_array_append_new(empty, text_json((*column)->path));
	return json_pack(
		"{so so so sI sf sf sf sf sf sI sO so so so so so so so so*}", "name",
		text_json(host->path), "prefix", text_json(host->prefix), "host",
		text_json(host->label), "origin_ms",
		(json_int_t)((host->origin_wall_ns - host->shift_ns) / MS), "period",
		seconds_of(host->period_ns), "first",
		seconds_of(host->elapsed_ns[0] + host->shift_ns), "last",
		seconds_of(host->elapsed_ns[host->rows - 1] + host->shift_ns), "begin",
		seconds_of(row_stretch(host, 0).begin_ns + host->shift_ns), "end",
		seconds_of(row_stretch(host, host->rows - 1).end_ns + host->shift_ns), "rows",
		(json_int_t)host->rows, "summary", host->manifest, "tracks",
		tracks_json(page, host), "series",
		columns_write(page->dataset, of, host, shown, page->anchors, page->blocks.out),
		"marks", marks_json(host), "notices", notices, "troubles",
		omissions_json(&omissions), "empty", empty, "extents",
		extents_json(page->dataset, host), "tasks", timeline_write(&page->blocks, host));
}

static json_t *pair_json(const struct pair *pair)
{
	return json_pack("[IIfIb]", (json_int_t)pair->one->id, (json_int_t)pair->other->id, pair->r,
			 (json_int_t)pair->rows, pair->leads);
}

static json_t *shared_finding_json(const struct shared_finding *shared)
{
	json_t *json = finding_json(&shared->finding);

	json_object_set_new(json, "run", text_json(shared->finding.host->trial->hosts.at[0]->path));
	json_object_set_new(json, "trials", json_integer((json_int_t)shared->trials));
	return json;
}

/* By trial, for the caller to free. A case that is compared is judged beside the other. */
static bool *find_wild(const struct page *page, const struct counted_case *counted)
{
	size_t count = counted->trials.count;
	bool *is_wild = xcalloc(count, sizeof(bool));
	AUTO_FREE bool *in_goal = xcalloc(count, sizeof(bool));

	ARRAY_EACH (comparison, *page->comparisons)
		ARRAY_EACH (outlier, comparison->outliers)
			for (size_t i = 0; i < count; i++)
				is_wild[i] |=
					outlier->run == counted->trials.at[i]->hosts.at[0]->path;
	for (size_t goal = 0;
	     page->comparisons->count == 0 && counted->goals && goal < page->dataset->goals.count;
	     goal++) {
		if (isnan(counted->goals[goal][0]))
			continue;
		outliers_find(&(struct samples){.of[BASE] = {counted->goals[goal], count, 0}},
			      (bool *[]){in_goal, NULL});
		for (size_t i = 0; i < count; i++)
			is_wild[i] |= in_goal[i];
	}
	return is_wild;
}

static json_t *trial_json(struct dataset *dataset, const struct case_summary *summary, size_t index,
			  bool is_wild)
{
	const struct counted_case *counted = &summary->counted;
	const struct trial *trial = counted->trials.at[index];
	const struct disturbance *lost =
		counted->disturbances ? &counted->disturbances[index] : NULL;
	struct cost cost = cost_of_trial(dataset, trial);
	json_t *goals = json_array(), *json;

	for (size_t i = 0; i < dataset->goals.count; i++)
		json_array_append_new(goals, number_json(i == 0           ? summary->goals[index]
							 : counted->goals ? counted->goals[i][index]
									  : NAN));
	json = json_pack("{so sb so so sb}", "name", text_json(trial->hosts.at[0]->path), "is_wild",
			 is_wild, "goals", goals, "lost", number_json(lost ? lost->share : NAN),
			 "is_disturbed", lost && path_is_disturbed(&lost->path));
	for (int i = 0; i <= COST_WALL; i++)
		json_object_set_new(json, cost_names[i],
				    number_json(cost.has_workload ? cost.figures[i] : NAN));
	return json;
}

/* The page has the rows of a case's median trial. The other trials give only a band around them. */
static json_t *case_json(struct page *page, const struct case_summary *summary,
			 const struct shown *shown)
{
	struct dataset *dataset = page->dataset;
	const struct counted_case *counted = &summary->counted;
	const struct trial *middle = summary->middle.trial;
	struct summary answer =
		counted->trials.count > 1
			? summary_of_mean_trial(dataset, page->rules, counted->trials.at,
						counted->trials.count)
			: summary->middle;
	struct sensor_sums sums =
		pool_sensor_sums(dataset, counted->trials.at, counted->trials.count);
	struct pairs pairs = pairs_find(dataset, middle, page->is_shown);
	AUTO_FREE bool *is_wild = find_wild(page, counted);
	json_t *trials = json_array(), *runs = json_array(), *sensors = json_array();

	dataset_keep(dataset, pairs.at);
	for (size_t i = 0; i < counted->trials.count; i++)
		json_array_append_new(trials, trial_json(dataset, summary, i, is_wild[i]));
	ARRAY_EACH (host, middle->hosts)
		json_array_append_new(runs, run_json(page, counted, shown, *host));
	ARRAY_EACH (sum, sums)
		json_array_append_new(sensors, sensor_sum_json(dataset, sum));
	return json_pack("{so so so so so so so so so so*}", "name", text_json(counted->name),
			 "left_out", ARRAY_JSON(counted->left_out, left_out_json), "trials", trials,
			 "answer", summary_json(&answer), "findings",
			 ARRAY_JSON(summary->findings, shared_finding_json), "trust",
			 trust_json(&summary->trust), "runs", runs, "pairs",
			 ARRAY_JSON(pairs, pair_json), "sums", sensors, "flame",
			 flame_write(&page->blocks, dataset, counted));
}

static json_t *goals_json(const struct page *page)
{
	json_t *json = json_array();

	for (size_t i = 0; i < page->dataset->goals.count; i++)
		json_array_append_new(json, json_pack("{so so}", "column",
						      text_json(page->dataset->goals.at[i].column),
						      "unit",
						      text_json(page->cases->goals[i].unit ?: "")));
	return json;
}

static json_t *model_json(struct page *page, const struct case_summary *summaries,
			  const char *title)
{
	struct dataset *dataset = page->dataset;
	const struct dataset_options *options = dataset->options;
	json_t *cases = json_array();

	for (size_t i = 0; i < dataset->cases.count; i++) {
		json_array_append_new(cases, case_json(page, &summaries[i], &page->shown[i]));
		if (i > 0)
			json_object_set_new(json_array_get(cases, i), "comparison",
					    comparison_json(&page->comparisons->at[i - 1],
							    &page->comparisons->rankings));
	}
	return json_pack("{ss sI so so so s{so sb} s{so so so} so so}", "version", LOCKSTEP_VERSION,
			 "anchors", (json_int_t)page->anchors, "goals", goals_json(page), "title",
			 text_json(title), "phases", ARRAY_JSON(dataset->phases, kept_text_json),
			 "goal", "column", text_json(dataset->goal.column), "is_max",
			 dataset->goal.is_max, "part", "from", text_json(options->from), "to",
			 text_json(options->to), "columns", texts_json(&options->columns), "groups",
			 cases, "notes", omissions_json(&dataset->notes));
}

static int write_page(struct page *page, const char *title, const char *html)
{
	struct dataset *dataset = page->dataset;
	AUTO_FREE struct case_summary *summaries =
		xcalloc(dataset->cases.count, sizeof(*summaries));
	const char *place = strstr(html, DATA_LINE);
	size_t values = 0;

	assert(place);
	for (size_t i = 0; i < dataset->cases.count; i++) {
		summaries[i] = case_sum_up(dataset, page->rules, dataset->cases.at[i],
					   &page->cases->at[i]);
		page->shown[i] = shown_choose(dataset, &summaries[i], page->is_shown);
		values += page->shown[i].values;
		if (values > VALUES_MAX)
			return log_fail(-E2BIG,
					"%s takes the report past %d values, which is more than a "
					"page can hold; "
					"choose a part with --from, --to or --columns",
					dataset->cases.at[i]->path, VALUES_MAX);
	}
	/* Each phase takes three more numbers for each value. */
	page->anchors = (size_t)min64((int64_t)dataset->phases.count,
				      ANCHORED_VALUES_MAX / 3 / (int64_t)(values + 1));
	fwrite(html, 1, (size_t)(place - html), page->blocks.out);
	blocks_add_json(&page->blocks, model_json(page, summaries, title));
	json_decref(blocks_end(&page->blocks, "model", 0));
	fputs(place + strlen(DATA_LINE), page->blocks.out);
	return 0;
}

int report_write(struct analysis *analysis, const char *title, const char *html, FILE *out)
{
	struct dataset *dataset = &analysis->dataset;
	AUTO_FREE bool *is_shown = xcalloc(dataset->column_count + 1, sizeof(*is_shown));
	AUTO_FREE struct shown *shown = xcalloc(dataset->cases.count, sizeof(*shown));
	struct counted_cases cases = cases_count(dataset);
	struct comparisons comparisons = comparisons_make(dataset, &cases, &analysis->criteria);
	struct page page = {dataset, &analysis->rules, &cases, &comparisons, is_shown,
			    shown,   .blocks.out = out};
	int error = write_page(&page, title, html);

	for (size_t i = 0; i < dataset->cases.count; i++)
		shown_free(&shown[i]);
	blocks_free(&page.blocks);
	return error;
}
