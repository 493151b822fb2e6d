#include "read/table/rates.h"

#include <math.h>
#include <string.h>
#include <sys/queue.h>

#include "read/table/columns.h"
#include "read/table/totals.h"

/* The column that the next handlers see in place of a total or a count. */
struct rate {
	struct table_column column;
	char unit[48];
	struct total total;
	int64_t step_ns;
	LIST_ENTRY(rate) link;
};

struct converted_row {
	struct table_row row;
	struct cells cells;
	ARRAY(struct table_sample) samples;
};

struct rates {
	struct join_handlers next;
	LIST_HEAD(, rate) all;
	ARRAY(struct converted_row) converted;
	ARRAY(const struct table_row *) rows;
	struct rate_counts counts;
};

struct rates *rates_new(const struct join_handlers *next)
{
	struct rates *rates = xcalloc(1, sizeof(*rates));

	rates->next = *next;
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

static struct rate *rate_of(struct rates *rates, struct table_column *column)
{
	struct rate *rate = column->user;

	if (rate)
		return rate;
	rate = xcalloc(1, sizeof(*rate));
	snprintf(rate->unit, sizeof(rate->unit), "%s/s", column->unit);
	rate->column = *column;
	rate->column.kind = KIND_RATE;
	rate->column.unit = rate->unit;
	rate->step_ns = column->kind == KIND_TOTAL ? total_step_ns(column->unit) : 0;
	rate->total = (struct total){column->before, column->before_ns ?: NO_TIME};
	LIST_INSERT_HEAD(&rates->all, rate, link);
	return column->user = rate;
}

static void convert_sample(struct rates *rates, const struct table_row *row,
			   const struct table_sample *sample, struct cells *cells)
{
	int64_t instant_ns =
		row->time_ns == NO_TIME ? NO_TIME : table_sample_instant_ns(sample, row->time_ns);

	for (size_t i = 0; i < sample->cell_count; i++) {
		struct table_cell cell = sample->cells[i];
		double window_s = (double)(cell.window_ns ?: sample->window_ns) / SECOND;
		struct rate *rate = is_converted(cell.column) ? rate_of(rates, cell.column) : NULL;

		if (rate && !isnan(cell.value))
			cell.value = rate_rounded(
				cell.column->kind == KIND_TOTAL
					? total_rate(&rate->total, cell.value, instant_ns,
						     &window_s, &rates->counts)
					: count_rate(cell.value, window_s, &rates->counts));
		if (rate && total_is_unresolved(rate->step_ns, window_s))
			cell.value = NAN;
		cell.column = rate ? &rate->column : cell.column;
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

void rates_tell(const struct rates *rates, struct omissions *omissions)
{
	rate_counts_tell(&rates->counts, omissions);
}
