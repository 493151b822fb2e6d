#include "record/trigger.h"

#include <errno.h>
#include <fnmatch.h>
#include <string.h>

#include "base/clock.h"
#include "base/memory.h"
#include "base/number.h"
#include "base/text.h"
#include "base/units.h"
#include "event/filter.h"
#include "event/notice.h"
#include "read/table/table.h"

/* By this row a column that has not come is probably misspelt. */
#define ROWS_BEFORE_DOUBT 3

static const char *const row_fields[] = {"barrier", "time",    "elapsed_s",
					 "phase",   "skew_us", "marks"};

struct trigger {
	struct expr *expr;
	struct event_queue *notices;
	struct event_view *view; /* for one over events */
	struct table *table;     /* for one over rows */
	const struct table_row *row;
	struct shown time;
	struct strings columns; /* until the doubts have been told */
	int64_t rows;
	bool is_armed;
	bool fires;
};

static void judge(struct trigger *trigger, bool holds)
{
	trigger->is_armed |= !holds;
	trigger->fires = holds && trigger->is_armed;
}

static struct value in_units(int64_t duration_ns, int64_t unit_ns)
{
	return duration_ns == NO_DURATION ? (struct value){0}
					  : value_real((double)duration_ns / (double)unit_ns);
}

static struct value get_column(void *context, const char *name)
{
	struct trigger *trigger = context;
	const struct table_row *row = trigger->row;

	if (strcmp(name, "barrier") == 0)
		return value_integer(row->barrier);
	if (strcmp(name, "elapsed_s") == 0)
		return in_units(row->elapsed_ns, SECOND);
	if (strcmp(name, "skew_us") == 0)
		return in_units(row->skew_ns, US);
	if (strcmp(name, "phase") == 0)
		return value_text(row->phase);
	if (strcmp(name, "marks") == 0)
		return value_text(row->marks);
	if (strcmp(name, "time") != 0)
		return value_real(table_row_find(row, name));
	trigger->time = units_instant(row->at_ns);
	return value_text(trigger->time.text);
}

static const char *list_column(void *context, size_t index, struct value *value)
{
	const struct table_row *row = ((struct trigger *)context)->row;

	if (index >= row->cell_count)
		return NULL;
	*value = value_real(row->cells[index].value);
	return row->cells[index].column->path;
}

static bool is_row_field(const char *name, struct nearest *search)
{
	for (size_t i = 0; i < COUNT_OF(row_fields); i++) {
		text_offer_nearest(search, row_fields[i]);
		if (strcmp(name, row_fields[i]) == 0)
			return true;
	}
	return false;
}

static void doubt(const struct trigger *trigger, const struct expr_use *use)
{
	struct nearest search = {.word = use->name};
	AUTO_BUFFER struct buffer why = {0};

	if (is_row_field(use->name, &search))
		return;
	for (size_t i = 0; i < trigger->columns.count; i++) {
		const char *path = trigger->columns.items[i];

		if ((use->is_glob ? fnmatch(use->name, path, 0) : strcmp(use->name, path)) == 0)
			return;
		text_offer_nearest(&search, path);
	}
	expr_refuse_name(trigger->expr, use, "column", search.best, &why);
	notice_send(trigger->notices, NO_COLLECTOR, "--snapshot-on may never fire: so far %s",
		    why.data);
}

static void take_column(void *context, struct table_column *column)
{
	struct trigger *trigger = context;

	if (trigger->rows < ROWS_BEFORE_DOUBT)
		strings_add(&trigger->columns, column->path);
}

static void take_row(void *context, const struct table_row *row)
{
	struct trigger *trigger = context;
	struct expr_scope scope = {get_column, list_column, trigger};
	const struct expr_use *use;

	trigger->row = row;
	judge(trigger, value_is_true(expr_evaluate(trigger->expr, &scope)));
	if (++trigger->rows != ROWS_BEFORE_DOUBT)
		return;
	for (size_t i = 0; (use = expr_use(trigger->expr, i)); i++)
		doubt(trigger, use);
	strings_free(&trigger->columns);
}

static bool forget_column(void *context, struct table_column *column)
{
	(void)context;
	(void)column;
	return true;
}

static bool is_column(const char *name)
{
	return !event_filter_knows(name) &&
	       (strchr(name, '.') || is_row_field(name, &(struct nearest){.word = name}));
}

static int check_name(const struct expr *expr, const struct expr_use *use, bool is_over_rows,
		      struct buffer *why)
{
	struct nearest search = {.word = use->name};

	if (is_over_rows && (is_column(use->name) || is_row_field(use->name, &search)))
		return 0;
	if (is_over_rows && event_filter_knows(use->name)) {
		buffer_printf(why,
			      "%s is a field of an event, and the other names are columns of a "
			      "row; use one kind",
			      use->name);
		return expr_point_at(expr, use->at, why);
	}
	return is_over_rows ? expr_refuse_name(expr, use, "column", search.best, why)
			    : event_filter_check(expr, use, why);
}

int trigger_new(const char *text, struct event_queue *notices, struct trigger **out,
		struct buffer *why)
{
	struct trigger *trigger = xcalloc(1, sizeof(*trigger));
	struct table_handlers handlers = {trigger, take_column, take_row, NULL, forget_column};
	int error = expr_parse(text, &trigger->expr, why);
	const struct expr_use *use;
	bool is_over_rows = false;

	for (size_t i = 0; error == 0 && (use = expr_use(trigger->expr, i)); i++)
		is_over_rows |= is_column(use->name);
	for (size_t i = 0; error == 0 && (use = expr_use(trigger->expr, i)); i++)
		error = check_name(trigger->expr, use, is_over_rows, why);
	if (error < 0) {
		trigger_free(trigger);
		return error;
	}
	trigger->notices = notices;
	trigger->is_armed = true;
	if (is_over_rows)
		trigger->table = table_new(&handlers, false);
	else
		trigger->view = event_view_new();
	*out = trigger;
	return 0;
}

void trigger_free(struct trigger *trigger)
{
	if (!trigger)
		return;
	if (trigger->table)
		table_free(trigger->table);
	event_view_free(trigger->view);
	strings_free(&trigger->columns);
	expr_free(trigger->expr);
	free(trigger);
}

bool trigger_feed(struct trigger *trigger, const struct event *event)
{
	trigger->fires = false;
	if (trigger->table) {
		table_feed(trigger->table, event);
	} else {
		event_view_show(trigger->view, event);
		judge(trigger, event_filter_matches(trigger->expr, trigger->view));
	}
	return trigger->fires;
}

void trigger_disarm(struct trigger *trigger)
{
	trigger->is_armed = false;
}
