#include "read/table/row_values.h"

#include <fnmatch.h>
#include <string.h>

#include "event/filter.h"

const char *const row_fields[] = {"barrier", "time",  "elapsed_s",   "phase",
				  "skew_us", "marks", "in_workload", NULL};

bool row_alone_has(const char *name)
{
	bool is_field = false;

	for (const char *const *field = row_fields; *field; field++)
		is_field |= strcmp(*field, name) == 0;
	return (is_field || strchr(name, '.')) && !event_filter_knows(name);
}

static struct value in_units(int64_t duration_ns, int64_t unit_ns)
{
	return duration_ns < 0 ? (struct value){0}
			       : value_real((double)duration_ns / (double)unit_ns);
}

struct value row_value(const struct table_row *row, const char *name, struct shown *time)
{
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
	if (strcmp(name, "in_workload") == 0)
		return row->has_workload ? value_real(row->in_workload) : (struct value){0};
	if (strcmp(name, "time") != 0)
		return value_real(table_row_find(row, name));
	*time = units_instant(row->at_ns);
	return value_text(time->text);
}

const char *row_list(const struct table_row *row, size_t index, struct value *value)
{
	if (!row || index >= row->cell_count)
		return NULL;
	*value = value_real(row->cells[index].value);
	return row->cells[index].column->path;
}

bool row_column_is(const char *path, const struct expr_use *use)
{
	return (use->is_glob ? fnmatch(use->name, path, 0) : strcmp(use->name, path)) == 0;
}
