#include "read/table/rates.h"

#include <math.h>
#include <string.h>
#include <sys/queue.h>

#include "read/table/columns.h"

/* The column that the next handlers see in place of a total or a count. */
struct rate {
	struct table_column column;
	char unit[48];
	double last;
	int64_t last_ns; /* or NO_TIME */
	LIST_ENTRY(rate) link;
};

struct converted_row {
	struct table_row row;
	struct cells cells;
	ARRAY(struct table_sample) samples;
};

struct rates {
	struct join_handlers next;
	bool is_saved;
	LIST_HEAD(, rate) all;
	ARRAY(struct converted_row) converted;
	ARRAY(const struct table_row *) rows;
	int64_t falls, untimed;
};

struct rates *rates_new(const struct join_handlers *next, bool is_saved)
{
	struct rates *rates = xcalloc(1, sizeof(*rates));

	rates->next = *next;
	rates->is_saved = is_saved;
	return rates;
}

void rates_free(struct rates *rates)
{
	if (!rates)
		return;
	for (struct rate *rate = LIST_FIRST(&rates->all), *next; rate; rate = next) {
		next = LIST_NEXT(rate, link);
		free(rate);
	}
	ARRAY_EACH (converted, rates->converted) {
		free(converted->cells.at);
		free(converted->samples.at);
	}
	free(rates->converted.at);
	free(rates->rows.at);
	free(rates);
}

static bool is_converted(const struct table_column *column)
{
	return column->kind == KIND_TOTAL || column->kind == KIND_COUNT;
}

static struct rate *rate_of(struct rates *rates, struct table_column *column, bool is_first_row)
{
	struct rate *rate = column->user;

	if (rate)
		return rate;
	rate = xcalloc(1, sizeof(*rate));
	snprintf(rate->unit, sizeof(rate->unit), "%s/s", column->unit);
	rate->column = *column;
	rate->column.kind = KIND_RATE;
	rate->column.unit = rate->unit;
	rate->last = column->before;
	rate->last_ns = is_first_row && column->before_ns ? column->before_ns : NO_TIME;
	LIST_INSERT_HEAD(&rates->all, rate, link);
	return column->user = rate;
}

/* Nine digits are more than any window is known to. */
static double per_second(double amount, int64_t window_ns)
{
	double rate = amount / ((double)window_ns / SECOND);
	double scale = pow(10, 8 - floor(log10(fabs(rate))));

	if (!isfinite(rate))
		return NAN;
	return isfinite(scale) && scale >= 1 ? round(rate * scale) / scale : round(rate);
}

static double take_total(struct rates *rates, struct rate *rate, double value, int64_t instant_ns)
{
	bool has_start = rate->last_ns != NO_TIME && instant_ns > rate->last_ns;
	double result = has_start && value >= rate->last
				? per_second(value - rate->last, instant_ns - rate->last_ns)
				: NAN;

	rates->falls += has_start && value < rate->last;
	rates->untimed += instant_ns == NO_TIME;
	rate->last = value;
	rate->last_ns = instant_ns;
	return result;
}

static double take_count(struct rates *rates, double value, int64_t window_ns)
{
	rates->untimed += window_ns <= 0;
	return window_ns > 0 ? per_second(value, window_ns) : NAN;
}

/* When the sample's totals were read, or NO_TIME. */
static int64_t find_instant_ns(const struct rates *rates, const struct table_row *row,
			       const struct table_sample *sample)
{
	if (rates->is_saved)
		return row->elapsed_ns < 0 ? NO_TIME : row->elapsed_ns;
	return table_sample_instant_ns(sample, row->time_ns);
}

static void convert_sample(struct rates *rates, const struct table_row *row,
			   const struct table_sample *sample, struct cells *cells)
{
	int64_t instant_ns = find_instant_ns(rates, row, sample);

	for (size_t i = 0; i < sample->cell_count; i++) {
		struct table_cell cell = sample->cells[i];

		if (is_converted(cell.column)) {
			struct rate *rate = rate_of(rates, cell.column, row->elapsed_ns == 0);

			if (!isnan(cell.value) && cell.column->kind == KIND_TOTAL)
				cell.value = take_total(rates, rate, cell.value, instant_ns);
			else if (!isnan(cell.value))
				cell.value = take_count(rates, cell.value,
							cell.window_ns ?: sample->window_ns);
			cell.column = &rate->column;
		}
		ARRAY_ADD(*cells, cell);
	}
}

static const struct table_row *convert_row(struct rates *rates, const struct table_row *row,
					   struct converted_row *out)
{
	out->cells.count = out->samples.count = 0;
	ARRAY_RESERVE(out->cells, row->cell_count + 1);
	for (size_t i = 0; i < row->sample_count; i++) {
		ARRAY_ADD(out->samples, row->samples[i])->cells = out->cells.at + out->cells.count;
		convert_sample(rates, row, &row->samples[i], &out->cells);
	}
	out->row = *row;
	out->row.samples = out->samples.at;
	out->row.cells = out->cells.at;
	return &out->row;
}

static int take_row(void *context, const struct join_row *row)
{
	struct rates *rates = context;
	struct join_row converted = *row;

	(void)ARRAY_REACH(rates->converted, row->count);
	rates->rows.count = 0;
	for (size_t i = 0; i < row->count; i++)
		ARRAY_ADD(rates->rows,
			  row->rows[i] ? convert_row(rates, row->rows[i], &rates->converted.at[i])
				       : NULL);
	converted.rows = rates->rows.at;
	return rates->next.row(rates->next.context, &converted);
}

static bool forget(void *context, struct table_column *column)
{
	struct rates *rates = context;
	struct rate *rate = is_converted(column) ? column->user : NULL;

	if (!rates->next.forget ||
	    !rates->next.forget(rates->next.context, rate ? &rate->column : column))
		return false;
	if (rate)
		LIST_REMOVE(rate, link);
	free(rate);
	return true;
}

struct join_handlers rates_handlers(struct rates *rates)
{
	return (struct join_handlers){.context = rates, .row = take_row, .forget = forget};
}

void rates_warnings(const struct rates *rates, struct strings *sentences)
{
	columns_tell_left_out(sentences, "--rates", rates->falls, "value",
			      "the total fell, so it was reset or has wrapped");
	columns_tell_left_out(sentences, "--rates", rates->untimed, "value",
			      rates->is_saved
				      ? "the log does not say how long its window was; where it "
					"has no times, give --as the command line with its interval"
				      : "its window is not known");
}
