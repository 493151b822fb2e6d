#include "read/index/row_check.h"

#include <string.h>

#include "base/buffer.h"
#include "base/memory.h"
#include "read/table/table.h"

struct checked_table {
	struct table *table;
	struct buffer
		row; /* all that a table's line is made from; empty unless the event gave one */
	int64_t time_ns;
	int64_t elapsed_ns;
};

struct row_check {
	struct checked_table whole;
	struct checked_table resumed;
	int64_t after_ns;
	struct row_check_result result;
};

static void take_row(void *context, const struct table_row *row)
{
	struct checked_table *checked = context;
	struct buffer *out = &checked->row;

	checked->time_ns = row->time_ns;
	checked->elapsed_ns = row->elapsed_ns;
	buffer_add_string(out, row->phase);
	buffer_add_string(out, row->marks);
	for (size_t i = 0; i < row->sample_count; i++)
		buffer_printf(out, "%d %d,", row->samples[i].is_whole,
			      row->samples[i].reading.basis);
	for (const struct table_cell *cell = row->cells; cell < row->cells + row->cell_count;
	     cell++) {
		/* Without the rows before, there may be no such column yet. */
		if (cell->column->own == OWN_COLUMN_ESTIMATED && cell->value != 1)
			continue;
		buffer_add_string(out, cell->column->path);
		buffer_add_string(out, cell->column->unit);
		buffer_add(out, &cell->column->kind, sizeof(cell->column->kind));
		buffer_add(out, &cell->column->was_zero, sizeof(bool));
		buffer_add(out, &cell->value, sizeof(cell->value));
	}
}

static void restart(struct checked_table *checked)
{
	table_free(checked->table);
	checked->table = table_new(
		&(struct table_handlers){checked, .row = take_row, .forget = table_forget_unused},
		false);
}

struct row_check *row_check_new(void)
{
	struct row_check *check = xcalloc(1, sizeof(*check));

	restart(&check->whole);
	check->result.agrees = true;
	return check;
}

void row_check_free(struct row_check *check)
{
	if (!check)
		return;
	table_free(check->whole.table);
	table_free(check->resumed.table);
	buffer_free(&check->whole.row);
	buffer_free(&check->resumed.row);
	free(check);
}

static void feed(void *context, const struct event *event)
{
	struct checked_table *checked = context;

	buffer_resize(&checked->row, 0);
	table_feed(checked->table, event);
}

void row_check_feed(struct row_check *check, const struct event *event)
{
	const struct checked_table *whole = &check->whole, *resumed = &check->resumed;
	struct row_check_result *result = &check->result;

	feed(&check->whole, event);
	if (resumed->table)
		feed(&check->resumed, event);
	if (!resumed->table || whole->row.size == 0 || whole->time_ns <= check->after_ns)
		return;
	if (result->rows++ == 0)
		result->shift_ns = whole->elapsed_ns - resumed->elapsed_ns;
	result->agrees &= result->shift_ns == whole->elapsed_ns - resumed->elapsed_ns &&
			  whole->row.size == resumed->row.size &&
			  memcmp(whole->row.data, resumed->row.data, whole->row.size) == 0;
}

void row_check_resume(struct row_check *check, const struct checkpoint *past, int64_t time_ns)
{
	restart(&check->resumed);
	checkpoint_restate(past, feed, &check->resumed);
	check->after_ns = time_ns;
	check->result.rows = 0;
}

struct row_check_result row_check_result(const struct row_check *check)
{
	return check->result;
}
