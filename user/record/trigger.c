#include "record/trigger.h"

#include <errno.h>
#include <fnmatch.h>

#include "base/memory.h"
#include "base/text.h"
#include "event/filter.h"
#include "event/notice.h"
#include "read/table/row_values.h"

/* By this row a column that has not come is probably misspelt. */
#define ROWS_BEFORE_DOUBT 3

struct trigger {
	struct expr *expr;
	struct event_queue *notices;
	struct event_view *view; /* for one over events */
	struct table *table;     /* for one over rows */
	const struct table_row *row;
	struct shown time;
	struct strings columns; /* kept until unknown columns have been reported */
	int64_t rows;
	bool is_armed;
	bool fires;
};

static void judge(struct trigger *trigger, bool holds)
{
	trigger->is_armed |= !holds;
	trigger->fires |= holds && trigger->is_armed;
}

static struct value get_column(void *context, const char *name)
{
	struct trigger *trigger = context;

	return row_value(trigger->row, name, &trigger->time);
}

static const char *list_column(void *context, size_t index, struct value *value)
{
	return row_list(((struct trigger *)context)->row, index, value);
}

static void doubt(const struct trigger *trigger, const struct expr_use *use)
{
	struct nearest search = {.word = use->name};
	AUTO_BUFFER struct buffer why = {0};

	if (text_offer_all(&search, row_fields))
		return;
	for (size_t i = 0; i < trigger->columns.count; i++) {
		const char *path = trigger->columns.items[i];

		if (row_column_is(path, use))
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

/* Whether it names columns, and none of their collectors has a sample in this row. */
static bool is_blind(const struct trigger *trigger, const struct table_row *row)
{
	const struct expr_use *use;
	bool names_any = false;

	for (size_t i = 0; (use = expr_use(trigger->expr, i)); i++) {
		AUTO_FREE char *collector = xstrndup(use->name, strcspn(use->name, "."));

		if (!strchr(use->name, '.'))
			return false;
		names_any = true;
		for (size_t each = 0; each < row->sample_count; each++)
			if (row->samples[each].outcome == TABLE_SAMPLED &&
			    fnmatch(collector, row->samples[each].collector->name, 0) == 0)
				return false;
	}
	return names_any;
}

static void take_row(void *context, const struct table_row *row)
{
	struct trigger *trigger = context;
	struct expr_scope scope = {get_column, list_column, trigger};
	const struct expr_use *use;
	bool holds;

	trigger->row = row;
	holds = value_is_true(expr_evaluate(trigger->expr, &scope));
	/* A gap does not show that the condition has ended. */
	if (holds || !is_blind(trigger, row))
		judge(trigger, holds);
	if (++trigger->rows != ROWS_BEFORE_DOUBT)
		return;
	for (size_t i = 0; (use = expr_use(trigger->expr, i)); i++)
		doubt(trigger, use);
	strings_free(&trigger->columns);
}

static int check_name(const struct expr *expr, const struct expr_use *use, bool is_over_rows,
		      struct buffer *why)
{
	struct nearest search = {.word = use->name};

	if (is_over_rows && (row_alone_has(use->name) || text_offer_all(&search, row_fields)))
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
	struct table_handlers handlers = {trigger, take_column, take_row, NULL,
					  table_forget_unused};
	int error = expr_parse(text, &trigger->expr, why);
	const struct expr_use *use;
	bool is_over_rows = false;

	for (size_t i = 0; error == 0 && (use = expr_use(trigger->expr, i)); i++)
		is_over_rows |= row_alone_has(use->name);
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
