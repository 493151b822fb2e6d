#include "analysis/statistics/band.h"

#include "analysis/statistics/pooled.h"
#include "dataset/phases.h"
#include "dataset/series.h"
#include "quantity/percentile.h"

/* One trial's part of a band. */
struct curve {
	const struct host *host; /* NULL if it has no part */
	int64_t start_ns;        /* in its elapsed time */
	double *rows;            /* NULL if it lacks the column */
	double missing;          /* what a row with no value counts as */
};

/* A phase begins with its first host. NEVER if the trial lacks it. */
static int64_t start_of(const struct host *host, int phase)
{
	int64_t start_ns = NEVER;

	if (phase == PHASE_WORKING)
		return (host->working.count > 0 ? &host->working : &host->whole)->at[0].begin_ns;
	ARRAY_EACH (each, host->trial->hosts)
		if (phase_extent(*each, phase)->count > 0)
			start_ns = min64(start_ns, phase_extent(*each, phase)->at[0].begin_ns +
							   (*each)->shift_ns - host->shift_ns);
	return start_ns;
}

/* A program that is not there uses nothing. */
static struct curve curve_of(const struct trial *trial, const struct column *like, int phase)
{
	const struct host *host = trial_find_host(trial, like->collector->host);
	const struct column *column = host_find_like(host, like);

	if (!host || start_of(host, phase) == NEVER)
		return (struct curve){0};
	return (struct curve){host, start_of(host, phase), column ? column_by_row(column) : NULL,
			      like->role == COLUMN_PROGRAM && host->programs.count > 0 ? 0 : NAN};
}

/* Of the row whose window holds that time. */
static double value_at(const struct curve *curve, int64_t since_start_ns)
{
	const struct host *host = curve->host;
	int64_t time_ns = curve->start_ns + since_start_ns;
	size_t row = host ? row_after(host, time_ns) : 0;

	if (!host || row == host->rows || row_stretch(host, row).begin_ns > time_ns ||
	    row_stretch(host, row).end_ns < time_ns)
		return NAN;
	return curve->rows && !isnan(curve->rows[row]) ? curve->rows[row] : curve->missing;
}

/* `values` has one for each trial, and is reordered. */
static void set_point(struct band *band, size_t row, double *values, size_t trials)
{
	size_t count = 0;

	for (size_t i = 0; i < trials; i++)
		if (!isnan(values[i]))
			values[count++] = values[i];
	band->low[row] = band->median[row] = band->high[row] = NAN;
	if (count == 0 || 2 * count < trials)
		return;
	band->low[row] = number_at_rank(values, count, 0);
	band->median[row] = (number_at_rank(values, count, (count - 1) / 2) +
			     number_at_rank(values, count, count / 2)) /
			    2;
	band->high[row] = number_at_rank(values, count, count - 1);
}

struct band band_of_column(const struct column *column, const struct trial *const *trials,
			   size_t count, int phase)
{
	const struct host *host = column->collector->host;
	AUTO_FREE struct curve *curves = xcalloc(count, sizeof(*curves));
	AUTO_FREE double *values = xcalloc(count, sizeof(*values));
	/* The curves have a count per second, since the trials' windows may differ. */
	AUTO_FREE double *windows_s =
		column->kind == KIND_COUNT ? collector_windows_s(column->collector) : NULL;
	struct band band = {xcalloc(host->rows, sizeof(double)),
			    xcalloc(host->rows, sizeof(double)),
			    xcalloc(host->rows, sizeof(double))};
	int64_t start_ns;

	phase = start_of(host, phase) == NEVER ? PHASE_WORKING : phase;
	start_ns = start_of(host, phase);
	for (size_t i = 0; i < count; i++)
		curves[i] = curve_of(trials[i], column, phase);
	for (size_t row = 0; row < host->rows; row++) {
		int64_t middle_ns =
			(row_stretch(host, row).begin_ns + row_stretch(host, row).end_ns) / 2;

		for (size_t i = 0; i < count; i++)
			values[i] = value_at(&curves[i], middle_ns - start_ns) *
				    (windows_s ? windows_s[row] : 1);
		set_point(&band, row, values, count);
	}
	for (size_t i = 0; i < count; i++)
		free(curves[i].rows);
	return band;
}

void band_free(struct band *band)
{
	FREE_ALL(band->low, band->median, band->high);
}
