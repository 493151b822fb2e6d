#include "view/analysis/groups/band.h"

#include "view/analysis/phases.h"
#include "view/analysis/stats.h"

/* One trial's part of a band. */
struct curve {
	const struct analysis_run *run;
	double *rows;   /* NULL if it lacks the column */
	double missing; /* what a row with no value counts as */
};

static const struct series *find_namesake(const struct analysis_run *run, const struct series *like)
{
	const struct series *series = run_find_series(run, like->path);

	return series && series->kind == like->kind && strcmp(series->unit, like->unit) == 0
		       ? series
		       : NULL;
}

/* A program that is not there uses nothing. */
static struct curve curve_of(const struct analysis *analysis, size_t side,
			     const struct analysis_run *like_run, const struct series *like)
{
	SIDE_EACH (run, analysis, side) {
		const struct series *series;

		if (strcmp(run->prefix, like_run->prefix) != 0)
			continue;
		series = find_namesake(run, like);
		return (struct curve){
			run, series ? series_by_row(run, series) : NULL,
			like->role == SERIES_PROGRAM && run->programs.count > 0 ? 0 : NAN};
	}
	return (struct curve){0};
}

static int64_t start_of(const struct analysis_run *run)
{
	return (run->working.count > 0 ? &run->working : &run->whole)->at[0].begin_ns;
}

/* Of the row whose window holds that time. */
static double value_at(const struct curve *curve, int64_t since_start_ns)
{
	const struct analysis_run *run = curve->run;
	int64_t time_ns = run ? start_of(run) + since_start_ns : 0;
	size_t row = run ? sample_after(run, run->own, time_ns) : 0;

	if (!run || row == run->rows.count ||
	    run->rows.at[row].elapsed_ns - run->period_ns > time_ns)
		return NAN;
	return curve->rows && !isnan(curve->rows[row]) ? curve->rows[row] : curve->missing;
}

static int by_value(const void *a, const void *b)
{
	double one = *(const double *)a, other = *(const double *)b;

	return (one > other) - (one < other);
}

/* `values` has one for each trial, and is reordered. */
static void set_point(struct band *band, size_t index, double *values, size_t trials)
{
	size_t count = 0;

	for (size_t i = 0; i < trials; i++)
		if (!isnan(values[i]))
			values[count++] = values[i];
	band->low[index] = band->median[index] = band->high[index] = NAN;
	if (count == 0 || 2 * count < trials)
		return;
	qsort(values, count, sizeof(*values), by_value);
	band->low[index] = values[0];
	band->median[index] = (values[(count - 1) / 2] + values[count / 2]) / 2;
	band->high[index] = values[count - 1];
}

struct band band_of_series(const struct analysis *analysis, const struct trial_group *group,
			   const struct analysis_run *run, const struct series *series)
{
	const struct analysis_collector *collector = series->collector;
	size_t trials = group->trials.count, count = collector->samples.count;
	AUTO_FREE struct curve *curves = xcalloc(trials, sizeof(*curves));
	AUTO_FREE double *values = xcalloc(trials, sizeof(*values));
	struct band band = {xcalloc(count, sizeof(double)), xcalloc(count, sizeof(double)),
			    xcalloc(count, sizeof(double)), count};

	for (size_t i = 0; i < trials; i++)
		curves[i] = curve_of(analysis, group->trials.at[i].side, run, series);
	for (size_t sample = 0; sample < count; sample++) {
		int64_t middle_ns = run->rows.at[collector->samples.at[sample].row].elapsed_ns -
				    run->period_ns / 2;
		/* The curves have a count per second, since the trials' windows may differ. */
		double factor =
			series->kind == KIND_COUNT ? sample_seconds(run, collector, sample) : 1;

		for (size_t i = 0; i < trials; i++)
			values[i] = value_at(&curves[i], middle_ns - start_of(run)) * factor;
		set_point(&band, sample, values, trials);
	}
	for (size_t i = 0; i < trials; i++)
		free(curves[i].rows);
	return band;
}

void band_free(struct band *band)
{
	free(band->low);
	free(band->median);
	free(band->high);
}
