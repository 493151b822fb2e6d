/* A column's values in memory: as the table has them, or as they count over time. */
#pragma once

#include "dataset/host.h"
#include "read/table/totals.h"

/* Reads a column row by row. Start from {.column}, at no row after its first value. */
struct column_reader {
	const struct column *column;
	/* If set, totals and counts become amounts per second, and what gave none is counted here.
	 */
	struct rate_counts *rates;
	bool is_series; /* or else, the values are those of a series */
	size_t row;
	bool has_started, has_last;
	double last;
	struct total total;
	struct stretch restarts; /* from the first time that the total began again, to the last */
};

/* The next `count` rows. `windows_s`, which may be NULL, gets what each rate or count covers. */
void column_read(struct column_reader *reader, size_t count, double *values, double *windows_s);

/*
 * A column from `first` to `end`, by row. A total is its increase per second, and a process that a
 * sample left out was idle.
 */
struct series {
	const struct column *column;
	const struct host *host;
	enum kind kind; /* never KIND_TOTAL */
	size_t first, end;
	struct stretch restarts;    /* as in its reader */
	double *values, *windows_s; /* from `first` on; the windows are NULL for a gauge */
	/* For each of the host's parts, with a count per second. NULL unless it was read at the
	 * edges. */
	struct piece *parts;
};

struct series series_open(const struct column *column);
void series_close(struct series *series);
#define AUTO_SERIES __attribute__((cleanup(series_close)))

/* A value, and the time that it stands for. */
struct piece {
	double value;
	int64_t begin_ns, end_ns;
	double window_s; /* the real length of that time, or the part of it that was sampled */
};

/* A rate after a gap is a mean over the gap too. A level says nothing of it. */
static inline struct piece series_piece(const struct series *series, size_t row)
{
	int64_t period_ns = series->host->period_ns, end_ns = series->host->elapsed_ns[row];
	double period_s = seconds_of(period_ns), periods = (double)series->column->collector->every;
	double window_s = series->windows_s ? series->windows_s[row - series->first] : NAN;
	struct stretch own = row_stretch(series->host, row);

	if (!isnan(window_s))
		periods = window_s < 1.5 * period_s ? 1 : floor(window_s / period_s + 0.5);
	if (periods > 1)
		own.begin_ns =
			end_ns - (int64_t)fmin(periods * (double)period_ns, (double)INT64_MAX / 4);
	return (struct piece){series->values[row - series->first], own.begin_ns, own.end_ns,
			      isnan(window_s) ? seconds_of(own.end_ns - own.begin_ns) : window_s};
}

/*
 * A value or NAN for each row of the host, for the caller to free. A count is per second, and a
 * sample stands in every row that it covers.
 */
double *column_by_row(const struct column *column);
/*
 * The same, followed by a value for each of the host's parts. A level is that of the part's row.
 */
double *column_by_row_and_part(const struct column *column);
/* The unit of that, for the caller to free. */
char *column_level_unit(const struct column *column);
/* Of a sample's window, or else of the time between two samples; by row, for the caller to free. */
double *collector_windows_s(const struct host_collector *collector);
