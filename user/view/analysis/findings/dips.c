#include "view/analysis/findings/dips.h"

#include "view/analysis/findings/finding.h"
#include "view/analysis/findings/findings.h"
#include "view/analysis/findings/measures.h"
#include "view/analysis/findings/rulebook.h"
#include "view/analysis/phases.h"
#include "view/analysis/stats.h"
#include "view/analysis/welch.h"

#define ROWS_LEAST 8
/* One dip coincides with some column's only blip by chance. */
#define DIPS_LEAST 2
/* A dip is this far from the median: as a share of it, and in median absolute deviations. */
#define DEPTH_SHARE 0.15
#define DEPTH_DEVIATIONS 5
/* A column moved with the dips if it changed by this share, and follows them this closely. */
#define CHANGE_LEAST 0.25
#define R_LEAST 0.6
/* What rose is the likelier cause: most of what falls does so because less work got done. */
#define RISERS_SHOWN 3
#define FALLERS_SHOWN 2
#define PHASES_TOLD 10

struct dips {
	const struct analysis_run *run;
	struct row_list rows;
	bool *is_dip; /* beside the rows */
	size_t count;
};

struct mover {
	const struct series *series;
	double means[2]; /* in the other rows, and in the dips */
	double r, p;
};

static void mark_dips(struct dips *dips, const double *goals, bool is_max)
{
	struct numbers values = {0};
	double median, depth;

	ARRAY_EACH (row, dips->rows)
		if (!isnan(goals[*row]))
			ARRAY_ADD(values, goals[*row]);
	if (values.count >= ROWS_LEAST) {
		median = numbers_percentile(&values, 50);
		ARRAY_EACH (value, values)
			*value = fabs(*value - median);
		depth = fmax(DEPTH_SHARE * fabs(median),
			     DEPTH_DEVIATIONS * numbers_percentile(&values, 50));
		for (size_t i = 0; i < dips->rows.count; i++) {
			dips->is_dip[i] =
				(is_max ? 1 : -1) * (median - goals[dips->rows.at[i]]) > depth;
			dips->count += dips->is_dip[i];
		}
	}
	free(values.at);
}

/* Pearson's r between a column and being in a dip. A program that is not there uses nothing. */
static struct mover correlate(const struct dips *dips, const struct series *series)
{
	AUTO_FREE double *values = series_by_row(dips->run, series);
	struct mover mover = {series, .p = 1};
	double counts[2] = {0, 0}, squares = 0, all, between;

	for (size_t i = 0; i < dips->rows.count; i++) {
		double value = values[dips->rows.at[i]], *mean = &mover.means[dips->is_dip[i]],
		       step;

		if (isnan(value) && series->role != SERIES_PROGRAM)
			continue;
		step = (isnan(value) ? 0 : value) - *mean;
		*mean += step / ++counts[dips->is_dip[i]];
		squares += step * step * (1 - 1 / counts[dips->is_dip[i]]);
	}
	all = counts[0] + counts[1];
	between = pow(mover.means[1] - mover.means[0], 2) * counts[0] * counts[1] / all;
	if (counts[1] < DIPS_LEAST || all < ROWS_LEAST || !(between > 0))
		return mover;
	mover.r = copysign(sqrt(between / (between + squares)), mover.means[1] - mover.means[0]);
	mover.p = student_tails(sqrt(between / squares * (all - 2)), all - 2);
	return mover;
}

static bool has_moved(const struct dips *dips, const struct mover *mover)
{
	const struct measured *measured = measures_get(dips->run, mover->series->path);
	double change = fabs(mover->means[1] - mover->means[0]);

	return fabs(mover->r) >= R_LEAST &&
	       mover->p * (double)dips->run->series.count < SIGNIFICANCE &&
	       change >= CHANGE_LEAST * fmax(fabs(mover->means[0]), fabs(mover->means[1])) &&
	       (!measured || (change >= measured->measure->least && !measured->measure->is_hidden));
}

/* A measure or a program says more than one of a tool's many columns. */
static int by_interest(const void *a, const void *b)
{
	const struct mover *one = a, *other = b;

	if ((one->series->role == SERIES_TOOL) != (other->series->role == SERIES_TOOL))
		return one->series->role == SERIES_TOOL ? 1 : -1;
	return (fabs(one->r) < fabs(other->r)) - (fabs(one->r) > fabs(other->r));
}

static void add_mover(const struct dips *dips, const struct mover *mover, json_t *finding)
{
	const struct series *series = mover->series;
	const struct measured *measured = measures_get(dips->run, series->path);
	AUTO_FREE char *unit = series_level_unit(series);

	finding_add_evidence(finding,
			     (struct evidence){series->path,
					       measured ? measured->measure->about : series->path,
					       mover->means[1], unit, .usual = mover->means[0],
					       .has_usual = true});
}

static json_t *describe(const struct analysis *analysis, const struct dips *dips,
			const struct series *goal, int phase)
{
	const struct analysis_run *run = dips->run;
	struct mover own = correlate(dips, goal);
	ARRAY(struct mover) movers = {0};
	AUTO_FREE char *what = NULL;
	json_t *finding;

	ARRAY_EACH (each, run->series) {
		bool is_tried =
			(*each)->role != SERIES_OWN && (*each)->role != SERIES_PROCESS &&
			*each != goal &&
			((*each)->role != SERIES_TOOL || (*each)->collector != goal->collector);
		struct mover mover =
			is_tried ? correlate(dips, *each) : (struct mover){.series = *each};

		if (is_tried && has_moved(dips, &mover))
			ARRAY_ADD(movers, mover);
	}
	if (movers.count > 0)
		qsort(movers.at, movers.count, sizeof(*movers.at), by_interest);
	what = xasprintf("%s was much worse in %zu of %zu rows, and %s", goal->path, dips->count,
			 dips->rows.count,
			 movers.count > 0 ? "these moved with it"
					  : "nothing that was recorded moved with it");
	finding = finding_new(analysis, run, "goal-dips", phase, what, NULL);
	add_mover(dips, &own, finding);
	for (int sign = 1; sign >= -1; sign -= 2) {
		int room = sign > 0 ? RISERS_SHOWN : FALLERS_SHOWN;

		ARRAY_EACH (mover, movers)
			if (sign * mover->r > 0 && room-- > 0)
				add_mover(dips, mover, finding);
	}
	free(movers.at);
	return finding;
}

/* Returns whether the phase has dips. */
static bool try_phase(const struct analysis *analysis, const struct analysis_run *run,
		      struct goal goal, int phase, json_t *findings)
{
	const struct series *series = run_find_series(run, goal.column);
	AUTO_FREE double *goals = series_by_row(run, series);
	struct dips dips = {.run = run,
			    .rows = extent_rows(run, phase_extent(run, phase), FINDING_ROW_SHARE)};

	dips.is_dip = xcalloc(dips.rows.count + 1, sizeof(*dips.is_dip));
	mark_dips(&dips, goals, goal.is_max);
	if (dips.count >= DIPS_LEAST)
		json_array_append_new(findings, describe(analysis, &dips, series, phase));
	free(dips.rows.at);
	free(dips.is_dip);
	return dips.count >= DIPS_LEAST;
}

/* Phases differ by design, so a dip is looked for within each. */
void dips_find(const struct analysis *analysis, const struct analysis_run *run, struct goal goal,
	       json_t *findings)
{
	int told = 0;

	if (!goal.column || !run_find_series(run, goal.column))
		return;
	for (int phase = 0; (size_t)phase < analysis->shown.count && told < PHASES_TOLD; phase++)
		told += try_phase(analysis, run, goal, phase, findings);
	if (analysis->shown.count == 0)
		try_phase(analysis, run, goal, PHASE_WORKING, findings);
}
