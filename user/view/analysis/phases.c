#include "view/analysis/phases.h"

#include "base/number.h"

static int64_t last_row_ns(const struct analysis_run *run)
{
	return run->rows.at[run->rows.count - 1].elapsed_ns;
}

static int64_t first_window_ns(const struct analysis_run *run)
{
	return run->rows.at[0].elapsed_ns - run->period_ns;
}

/* The first run of the side that marks spans, or NULL. */
static const struct analysis_run *find_marker(const struct analysis *analysis, size_t side)
{
	SIDE_EACH (run, analysis, side)
		if (run->has_spans)
			return run;
	return NULL;
}

/* Where no host marks a span, the workload is a phase itself, between the baselines. */
static void name_workload(struct analysis *analysis, struct analysis_run *run)
{
	static const char *const names[] = {"before", "workload", "after"};
	const json_t *config = json_object_get(run->summary, "config");
	int64_t edges[] = {run->origin_ns + first_window_ns(run), run->workload.begin_ns,
			   run->workload.end_ns, run->origin_ns + last_row_ns(run)};

	/* The row that ends as the workload starts is no baseline that was asked for. */
	for (int part = 0; part < 3; part++)
		if (part == 1 || (edges[part + 1] - edges[part] > run->period_ns / 2 &&
				  json_object_get(config, names[part])))
			analysis_add_mark(analysis, run, names[part], names[part],
					  (struct analysis_mark){.begin_ns = edges[part],
								 .end_ns = edges[part + 1]});
}

struct candidate {
	int phase;
	double length_ns;
	size_t side; /* where it first appears */
	int64_t first_ns;
	size_t path_length;
};

static int by_length(const void *a, const void *b)
{
	const struct candidate *one = a, *other = b;

	if (one->length_ns != other->length_ns)
		return one->length_ns > other->length_ns ? -1 : 1;
	return one->phase - other->phase;
}

static int by_appearance(const void *a, const void *b)
{
	const struct candidate *one = a, *other = b;

	if (one->side != other->side)
		return one->side < other->side ? -1 : 1;
	if (one->first_ns != other->first_ns)
		return one->first_ns < other->first_ns ? -1 : 1;
	return (one->path_length > other->path_length) - (one->path_length < other->path_length);
}

static void weigh(const struct analysis_run *run, struct candidate *candidates)
{
	ARRAY_EACH (mark, run->marks) {
		struct candidate *candidate = &candidates[max64(mark->phase, 0)];
		int64_t first_ns = mark->begin_ns - run->origin_ns + run->shift_ns;

		if (mark->phase == NO_PHASE)
			continue;
		candidate->length_ns += (double)(mark->end_ns - mark->begin_ns) + 1;
		if (run->side < candidate->side ||
		    (run->side == candidate->side && first_ns < candidate->first_ns)) {
			candidate->side = run->side;
			candidate->first_ns = first_ns;
		}
	}
}

static void choose_phases(struct analysis *analysis)
{
	size_t count = analysis->phases.count;
	AUTO_FREE struct candidate *candidates = xcalloc(count + 1, sizeof(*candidates));

	for (size_t i = 0; i < count; i++)
		candidates[i] =
			(struct candidate){.phase = (int)i,
					   .side = SIZE_MAX,
					   .path_length = strlen(analysis->phases.at[i].path)};
	ARRAY_EACH (run, analysis->runs)
		weigh(run, candidates);
	qsort(candidates, count, sizeof(*candidates), by_length);
	if (count > PHASES_MAX) {
		strings_adopt(&analysis->notes,
			      xasprintf("only the %d longest of %zu phases have statistics",
					PHASES_MAX, count));
		count = PHASES_MAX;
	}
	qsort(candidates, count, sizeof(*candidates), by_appearance);
	for (size_t i = 0; i < count; i++) {
		analysis->phases.at[candidates[i].phase].shown = (int)i;
		ARRAY_ADD(analysis->shown, analysis->phases.at[candidates[i].phase].path);
	}
}

/* What the rows don't reach stays in, so that a total over it is known to be incomplete. */
static void add_stretch(const struct analysis *analysis, const struct analysis_run *run,
			struct extent *extent, const struct analysis_mark *mark, int64_t origin_ns)
{
	struct stretch stretch = {mark->begin_ns - origin_ns, mark->end_ns - origin_ns};

	if (analysis->is_part)
		stretch.begin_ns = max64(stretch.begin_ns, first_window_ns(run));
	if (analysis->is_part || mark->never_ended)
		stretch.end_ns = min64(stretch.end_ns, last_row_ns(run));
	if (stretch.end_ns >= stretch.begin_ns)
		ARRAY_ADD(*extent, stretch);
}

static int by_begin(const void *a, const void *b)
{
	const struct stretch *one = a, *other = b;

	return (one->begin_ns > other->begin_ns) - (one->begin_ns < other->begin_ns);
}

/* Spans of one name may overlap, when several threads mark them. That time counts once. */
static void merge_stretches(struct extent *extent)
{
	size_t last = 0;

	if (extent->count == 0)
		return;
	qsort(extent->at, extent->count, sizeof(*extent->at), by_begin);
	for (size_t i = 1; i < extent->count; i++) {
		if (extent->at[i].begin_ns < extent->at[last].end_ns)
			extent->at[last].end_ns =
				max64(extent->at[last].end_ns, extent->at[i].end_ns);
		else
			extent->at[++last] = extent->at[i];
	}
	extent->count = last + 1;
}

/* Often one rank marks the phases for a whole job. */
static void find_extents(const struct analysis *analysis, struct analysis_run *run)
{
	const struct analysis_run *marker =
		run->has_spans ? run : find_marker(analysis, run->side) ?: run;

	ARRAY_ADD(run->whole, {first_window_ns(run), last_row_ns(run)});
	if (run_has_workload(run))
		add_stretch(analysis, run, &run->working, &run->workload, run->origin_ns);
	else
		ARRAY_ADD(run->working, run->whole.at[0]);
	run->phases = xcalloc(analysis->shown.count + 1, sizeof(*run->phases));
	ARRAY_EACH (mark, marker->marks) {
		int shown =
			mark->phase == NO_PHASE ? NO_PHASE : analysis->phases.at[mark->phase].shown;

		if (shown != NO_PHASE)
			add_stretch(analysis, run, &run->phases[shown], mark,
				    marker->origin_ns - marker->shift_ns + run->shift_ns);
	}
	for (size_t i = 0; i < analysis->shown.count; i++)
		merge_stretches(&run->phases[i]);
}

void analysis_find_phases(struct analysis *analysis)
{
	for (size_t side = 0; side < analysis->side_count; side++) {
		if (find_marker(analysis, side))
			continue;
		SIDE_EACH (run, analysis, side)
			if (run_has_workload(run))
				name_workload(analysis, run);
	}
	choose_phases(analysis);
	ARRAY_EACH (run, analysis->runs)
		find_extents(analysis, run);
}

const struct extent *phase_extent(const struct analysis_run *run, int phase)
{
	return phase == PHASE_WHOLE     ? &run->whole
	       : phase == PHASE_WORKING ? &run->working
					: &run->phases[phase];
}

const char *phase_name(const struct analysis *analysis, const struct analysis_run *run, int phase)
{
	if (phase >= 0)
		return analysis->shown.at[phase];
	return phase == PHASE_WORKING && run_has_workload(run) ? "workload" : "all";
}

double extent_seconds(const struct extent *extent)
{
	double seconds = 0;

	ARRAY_EACH (stretch, *extent)
		seconds += seconds_of(stretch->end_ns - stretch->begin_ns);
	return seconds;
}

size_t sample_after(const struct analysis_run *run, const struct analysis_collector *collector,
		    int64_t elapsed_ns)
{
	size_t low = 0, high = collector->samples.count;

	while (low < high) {
		size_t middle = (low + high) / 2;

		if (run->rows.at[collector->samples.at[middle].row].elapsed_ns > elapsed_ns)
			high = middle;
		else
			low = middle + 1;
	}
	return low;
}

struct row_list extent_rows(const struct analysis_run *run, const struct extent *extent,
			    double least_share)
{
	struct row_list rows = {0};

	ARRAY_EACH (stretch, *extent) {
		for (size_t row = sample_after(run, run->own, stretch->begin_ns);
		     row < run->rows.count; row++) {
			int64_t end_ns = run->rows.at[row].elapsed_ns;
			int64_t inside_ns = min64(end_ns, stretch->end_ns) -
					    max64(end_ns - run->period_ns, stretch->begin_ns);

			if (inside_ns <= 0)
				break;
			if ((double)inside_ns >= least_share * (double)run->period_ns &&
			    (rows.count == 0 || rows.at[rows.count - 1] < row))
				ARRAY_ADD(rows, row);
		}
	}
	return rows;
}

double sample_seconds(const struct analysis_run *run, const struct analysis_collector *collector,
		      size_t sample)
{
	double window_s = collector->samples.at[sample].window_s;

	return isnan(window_s) ? (double)collector->every * seconds_of(run->period_ns) : window_s;
}
