#include "analysis/statistics/band.h"

#include "dataset/phases.h"
#include "dataset/series.h"
#include "quantity/percentile.h"

/* One trial's part of a band. */
struct curve {
	const struct host *host;
	double *rows;   /* NULL if it lacks the column */
	double missing; /* what a row with no value counts as */
};

/* A program that is not there uses nothing. */
static struct curve curve_of(const struct trial *trial, const struct column *like)
{
	ARRAY_EACH (host, trial->hosts) {
		const struct column *column = host_find_column(*host, like->path);
		bool is_alike = column && column->kind == like->kind &&
				strcmp(column->unit, like->unit) == 0;

		if (strcmp((*host)->prefix, like->collector->host->prefix) == 0)
			return (struct curve){
				*host, is_alike ? column_by_row(column) : NULL,
				like->role == COLUMN_PROGRAM && (*host)->programs.count > 0 ? 0
											    : NAN};
	}
	return (struct curve){0};
}

static int64_t start_of(const struct host *host)
{
	return (host->working.count > 0 ? &host->working : &host->whole)->at[0].begin_ns;
}

/* Of the row whose window holds that time. */
static double value_at(const struct curve *curve, int64_t since_start_ns)
{
	const struct host *host = curve->host;
	int64_t time_ns = host ? start_of(host) + since_start_ns : 0;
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
			   size_t count)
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

	for (size_t i = 0; i < count; i++)
		curves[i] = curve_of(trials[i], column);
	for (size_t row = 0; row < host->rows; row++) {
		int64_t middle_ns =
			(row_stretch(host, row).begin_ns + row_stretch(host, row).end_ns) / 2;

		for (size_t i = 0; i < count; i++)
			values[i] = value_at(&curves[i], middle_ns - start_of(host)) *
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
