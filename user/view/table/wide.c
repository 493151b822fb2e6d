#include "view/table/wide.h"

#include <math.h>

#include "base/units.h"
#include "quantity/cell.h"

#define FIXED_COLUMNS "barrier,time,elapsed_s,phase,skew_us"

void row_start_write(const struct row_start *start, bool is_json, struct buffer *line)
{
	trial_cells_put(line, is_json, start->trial);
	cell_put_number(line, is_json, "barrier", (double)start->barrier);
	cell_put_key(line, is_json, "time");
	buffer_add_text(line, !is_json ? "" : start->at_ns == NO_TIME ? "null" : "\"");
	if (start->at_ns == NO_TIME)
		return;
	buffer_add_text(line, units_instant(start->at_ns).text);
	buffer_add(line, "\"", is_json);
}

size_t wide_add_column(struct wide *wide, char *name, uint64_t order)
{
	ARRAY_ADD(wide->columns, {name, order, wide->columns.count, NULL});
	ARRAY_ADD(wide->values, NAN);
	return wide->columns.count - 1;
}

static int by_order(const void *first, const void *second)
{
	const struct wide_column *one = first, *other = second;

	if (one->order != other->order)
		return one->order < other->order ? -1 : 1;
	return (one->place > other->place) - (one->place < other->place);
}

/* Columns that an earlier header showed keep their places. */
void wide_write_header(struct wide *wide, FILE *out)
{
	size_t count = 1 + wide->columns.count + wide->has_workload + wide->has_marks;
	AUTO_BUFFER struct buffer header = {0};

	if (wide->shown == count)
		return;
	if (wide->columns.count > wide->sorted)
		qsort(wide->columns.at + wide->sorted, wide->columns.count - wide->sorted,
		      sizeof(*wide->columns.at), by_order);
	wide->sorted = wide->columns.count;
	wide->shown = count;
	ARRAY_EACH (column, wide->columns) {
		size_t at = header.size + 1;

		buffer_add_text(&header, ",");
		(wide->is_json ? cell_add_json : cell_add_csv)(&header, column->name);
		if (wide->is_json && !column->key)
			column->key = xasprintf("%s:", header.data + at);
	}
	wide->keys_size = header.size + wide->columns.count;
	if (wide->is_json)
		return;
	trial_cells_write_headings(wide->any_trial, out);
	fprintf(out, FIXED_COLUMNS "%s%s%s\n", buffer_text(&header),
		wide->has_workload ? ",in_workload" : "", wide->has_marks ? ",marks" : "");
}

void wide_write_row(struct wide *wide, const struct row_start *start, FILE *out)
{
	struct buffer *line = &wide->line;
	char *at;

	wide_write_header(wide, out);
	buffer_resize(line, 0);
	row_start_write(start, wide->is_json, line);
	cell_put_duration(line, wide->is_json, "elapsed_s", start->elapsed_ns, SECOND);
	cell_put_text(line, wide->is_json, "phase", start->phase);
	cell_put_duration(line, wide->is_json, "skew_us", start->skew_ns, US);
	at = buffer_reserve(line, wide->keys_size + wide->columns.count * CELL_NUMBER_MAX);
	ARRAY_EACH (column, wide->columns) {
		double *value = &wide->values.at[column->place];

		*at++ = ',';
		if (column->key)
			at = stpcpy(stpcpy(at, column->key), isfinite(*value) ? "" : "null");
		at += cell_write_number(at, *value);
		*value = NAN;
	}
	buffer_resize(line, (size_t)(at - line->data));
	if (wide->has_workload)
		cell_put_number(line, wide->is_json, "in_workload", start->in_workload);
	if (wide->has_marks)
		cell_put_text(line, wide->is_json, "marks", start->marks);
	cell_write_line(line, wide->is_json, out);
}

void wide_free(struct wide *wide)
{
	ARRAY_EACH (column, wide->columns) {
		free(column->name);
		free(column->key);
	}
	buffer_free(&wide->line);
	free(wide->columns.at);
	free(wide->values.at);
}
