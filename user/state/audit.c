#include "state/audit.h"

#include <string.h>

#include "base/buffer.h"
#include "base/memory.h"
#include "table/table.h"

struct reading {
	struct table *table;
	struct buffer
		row; /* all that a table's line is made from; empty unless the event gave one */
	int64_t time_ns;
	int64_t elapsed_ns;
};

struct audit {
	struct reading whole;
	struct reading resumed;
	int64_t after_ns;
	struct audit_result result;
};

static void add_text(struct buffer *out, const char *text)
{
	buffer_add(out, text, strlen(text) + 1);
}

static void take_row(void *context, const struct table_row *row)
{
	struct reading *reading = context;
	struct buffer *out = &reading->row;

	reading->time_ns = row->time_ns;
	reading->elapsed_ns = row->elapsed_ns;
	add_text(out, row->phase);
	add_text(out, row->marks);
	for (size_t i = 0; i < row->sample_count; i++)
		buffer_add(out, &row->samples[i].is_whole, sizeof(bool));
	for (const struct table_cell *cell = row->cells; cell < row->cells + row->cell_count;
	     cell++) {
		add_text(out, cell->column->path);
		add_text(out, cell->column->unit);
		buffer_add(out, &cell->column->kind, sizeof(cell->column->kind));
		buffer_add(out, &cell->column->was_zero, sizeof(bool));
		buffer_add(out, &cell->value, sizeof(cell->value));
	}
}

static bool forget_column(void *context, struct table_column *column)
{
	(void)context;
	(void)column;
	return true;
}

static void restart(struct reading *reading)
{
	table_free(reading->table);
	reading->table = table_new(
		&(struct table_handlers){reading, .row = take_row, .forget = forget_column}, false);
}

struct audit *audit_new(void)
{
	struct audit *audit = xcalloc(1, sizeof(*audit));

	restart(&audit->whole);
	audit->result.agrees = true;
	return audit;
}

void audit_free(struct audit *audit)
{
	if (!audit)
		return;
	table_free(audit->whole.table);
	table_free(audit->resumed.table);
	buffer_free(&audit->whole.row);
	buffer_free(&audit->resumed.row);
	free(audit);
}

static void feed(void *context, const struct event *event)
{
	struct reading *reading = context;

	buffer_resize(&reading->row, 0);
	table_feed(reading->table, event);
}

void audit_feed(struct audit *audit, const struct event *event)
{
	const struct reading *whole = &audit->whole, *resumed = &audit->resumed;
	struct audit_result *result = &audit->result;

	feed(&audit->whole, event);
	if (resumed->table)
		feed(&audit->resumed, event);
	if (!resumed->table || whole->row.size == 0 || whole->time_ns <= audit->after_ns)
		return;
	if (result->rows++ == 0)
		result->shift_ns = whole->elapsed_ns - resumed->elapsed_ns;
	result->agrees &= result->shift_ns == whole->elapsed_ns - resumed->elapsed_ns &&
			  whole->row.size == resumed->row.size &&
			  memcmp(whole->row.data, resumed->row.data, whole->row.size) == 0;
}

void audit_resume(struct audit *audit, const struct checkpoint *past, int64_t time_ns)
{
	restart(&audit->resumed);
	checkpoint_restate(past, feed, &audit->resumed);
	audit->after_ns = time_ns;
	audit->result.rows = 0;
}

struct audit_result audit_result(const struct audit *audit)
{
	return audit->result;
}
