#include "dataset/series.h"

#include "base/number.h"
#include "dataset/edges.h"

static void read_values(const struct column *column, ssize_t from, size_t count, double *values)
{
	values_read(&column->values, from, count, values);
	for (ssize_t i = 0;
	     column->was_zero && i < min64(column->values.first - from, (int64_t)count); i++)
		values[i] = sample_at(column->collector, from + i) & SAMPLE_WHOLE ? 0 : NAN;
	for (size_t i = 0; column->factor != 1 && i < count; i++)
		values[i] *= column->factor;
}

static void read_windows(const struct column *column, size_t from, size_t count, double *windows_s)
{
	AUTO_FREE double *own = column->windows_s ? xcalloc(count + 1, sizeof(*own)) : NULL;

	values_read(&column->collector->fields[SAMPLE_WINDOW_S], (ssize_t)from, count, windows_s);
	if (own)
		values_read(column->windows_s, (ssize_t)from, count, own);
	for (size_t i = 0; own && i < count; i++)
		windows_s[i] = isnan(own[i]) ? windows_s[i] : own[i];
}

static void make_rates(struct column_reader *reader, ssize_t from, size_t count, double *values,
		       double *windows_s, struct rate_counts *counts)
{
	const struct host_collector *collector = reader->column->collector;
	const int64_t *elapsed_ns = collector->host->elapsed_ns + from;

	values_read(&collector->fields[SAMPLE_LAG_NS], from, count, windows_s);
	for (size_t i = 0; i < count; i++) {
		int64_t lag_ns = fabs(windows_s[i]) < (double)NEVER ? (int64_t)windows_s[i] : 0;
		int64_t restarts = counts->restarts;

		windows_s[i] = NAN;
		if (!isnan(values[i]))
			values[i] = total_rate(&reader->total, values[i],
					       elapsed_ns[i] < 0 ? NO_TIME
								 : sane_ns(elapsed_ns[i]) + lag_ns,
					       &windows_s[i], counts);
		if (total_is_unresolved(reader->column->step_ns, windows_s[i]))
			values[i] = NAN;
		if (counts->restarts == restarts)
			continue;
		if (reader->restarts.end_ns == reader->restarts.begin_ns)
			reader->restarts.begin_ns = elapsed_ns[i] - collector->host->period_ns;
		reader->restarts.end_ns = elapsed_ns[i];
	}
}

/* A total's first increase is from its value before the run, or in a row that --from left out. */
static void start_total(struct column_reader *reader)
{
	const struct column *column = reader->column;
	const struct host *host = column->collector->host;
	size_t skipped = (size_t)clamp64(-column->values.first, 0, (int64_t)host->skipped_rows);
	AUTO_FREE double *values = xcalloc(2 * skipped + 1, sizeof(*values));

	reader->total = (struct total){column->before * column->factor,
				       column->before_ns ? sane_ns(column->before_ns) -
								   sane_ns(host->origin_ns)
							 : NO_TIME};
	read_values(column, -(ssize_t)skipped, skipped, values);
	make_rates(reader, -(ssize_t)skipped, skipped, values, values + skipped,
		   &(struct rate_counts){0});
}

/* Says what a missing value means, in the kinds of column for which that is known. */
static void settle_gaps(struct column_reader *reader, size_t count, double *values)
{
	const struct column *column = reader->column;

	for (ssize_t row = (ssize_t)reader->row; count-- > 0 && row < values_end(&column->values);
	     row++, values++) {
		unsigned flags = sample_at(column->collector, row);

		if (column->role == COLUMN_PROGRAM && !(flags & SAMPLE_COMPLETE) &&
		    !(flags && *values > 0))
			*values = NAN;
		else if (column->role == COLUMN_PROCESS && column->kind != KIND_TOTAL &&
			 flags & SAMPLE_COMPLETE && isnan(*values) && reader->has_last)
			*values = column->kind == KIND_GAUGE ? reader->last : 0;
		else if (column->starts_at_zero && flags & SAMPLE_WHOLE &&
			 row < column->values.first)
			*values = 0;
		reader->has_last |= !isnan(*values);
		reader->last = isnan(*values) ? reader->last : *values;
	}
}

void column_read(struct column_reader *reader, size_t count, double *values, double *windows_s)
{
	const struct column *column = reader->column;
	bool is_converted = column->kind == KIND_TOTAL
				    ? reader->rates || reader->is_series
				    : column->kind == KIND_COUNT && reader->rates;
	AUTO_FREE double *scratch =
		is_converted && !windows_s ? xcalloc(count + 1, sizeof(*scratch)) : NULL;

	windows_s = windows_s ?: scratch;
	read_values(column, (ssize_t)reader->row, count, values);
	if (is_converted && column->kind == KIND_TOTAL) {
		if (!reader->has_started)
			start_total(reader);
		make_rates(reader, (ssize_t)reader->row, count, values, windows_s,
			   reader->rates ?: &(struct rate_counts){0});
	} else if (windows_s) {
		read_windows(column, reader->row, count, windows_s);
	}
	for (size_t i = 0; is_converted && column->kind == KIND_COUNT && i < count; i++)
		if (!isnan(values[i]))
			values[i] = count_rate(values[i], windows_s[i], reader->rates);
	if (reader->is_series && (column->role == COLUMN_PROGRAM ||
				  column->role == COLUMN_PROCESS || column->starts_at_zero))
		settle_gaps(reader, count, values);
	reader->has_started = true;
	reader->row += count;
}

struct series series_open(const struct column *column)
{
	const struct host *host = column->collector->host;
	int64_t first = column->was_zero || column->starts_at_zero ? 0 : column->values.first;
	struct series series = {column, host, column->kind == KIND_TOTAL ? KIND_RATE : column->kind,
				.first = (size_t)clamp64(first, 0, (int64_t)host->rows)};
	struct column_reader reader = {column, .is_series = true, .row = series.first};
	size_t count;

	series.end = (size_t)clamp64(values_end(&column->values), (int64_t)series.first,
				     (int64_t)host->rows);
	count = series.end - series.first;
	series.values = xreallocarray(NULL, count + 1, sizeof(double));
	if (series.kind != KIND_GAUGE && column->role != COLUMN_MEASURE)
		series.windows_s = xreallocarray(NULL, count + 1, sizeof(double));
	column_read(&reader, count, series.values, series.windows_s);
	series.restarts = reader.restarts;
	series_read_parts(&series);
	return series;
}

void series_close(struct series *series)
{
	FREE_ALL(series->values, series->windows_s, series->parts);
}

static double *by_row(struct series series, size_t more)
{
	const struct host *host = series.host;
	double *rows = xreallocarray(NULL, host->rows + more + 1, sizeof(*rows));

	for (size_t row = 0; row < host->rows; row++)
		rows[row] = NAN;
	for (size_t last = series.first; last < series.end; last++) {
		struct piece piece = series_piece(&series, last);

		for (size_t row = last + 1;
		     !isnan(piece.value) && row-- > 0 && isnan(rows[row]) &&
		     (row == last || host->elapsed_ns[row] > piece.begin_ns + host->period_ns / 2);)
			rows[row] = series.kind == KIND_COUNT ? piece.value / piece.window_s
							      : piece.value;
	}
	return rows;
}

double *column_by_row(const struct column *column)
{
	AUTO_SERIES struct series series = series_open(column);

	return by_row(series, 0);
}

double *column_by_row_and_part(const struct column *column)
{
	AUTO_SERIES struct series series = series_open(column);
	const struct host *host = series.host;
	double *rows = by_row(series, host->parts.count);

	for (size_t i = 0; i < host->parts.count; i++)
		rows[host->rows + i] =
			series.kind == KIND_GAUGE ? rows[host->parts.at[i].row]
			: series.parts && !total_is_unresolved(column->step_ns,
							       series.parts[i].window_s)
				? series.parts[i].value
				: NAN;
	return rows;
}

char *column_level_unit(const struct column *column)
{
	return xasprintf("%s%s", column->unit,
			 column->kind == KIND_COUNT || column->kind == KIND_TOTAL ? "/s" : "");
}

double *collector_windows_s(const struct host_collector *collector)
{
	const struct host *host = collector->host;
	double *windows_s = values_copy(&collector->fields[SAMPLE_WINDOW_S], host->rows);

	for (size_t row = 0; row < host->rows; row++)
		if (isnan(windows_s[row]))
			windows_s[row] = (double)collector->every * seconds_of(host->period_ns);
	return windows_s;
}
