#include "dataset/fill.h"

#include "base/number.h"
#include "dataset/edges.h"

#define MARKS_MAX 500000
/* A process's column has no struct of its own. Its `user` is odd, and has these two numbers. */
#define FIGURES_MAX 1024

static void add_integer(struct values *values, int64_t integer)
{
	values_add(values, (union bits){.integer = integer}.real);
}

static double known(int64_t duration_ns)
{
	return duration_ns < 0 ? NAN : (double)duration_ns;
}

void fill_row(struct host *host, const struct table_row *row)
{
	const struct row_names *last =
		host->names.count ? &host->names.at[host->names.count - 1] : NULL;
	int64_t least_ns = NEVER, most_ns = -NEVER;

	if (!host->origin_ns && row->time_ns != NO_TIME) {
		host->period_ns = row->period_ns;
		host->offset_ns = row->offset_ns;
		host->late_ns = row->late_ns;
		host->origin_ns = row->time_ns - row->elapsed_ns;
		host->origin_wall_ns = row->at_ns == NO_TIME ? 0 : row->at_ns - row->elapsed_ns;
	}
	for (size_t i = 0; i < row->sample_count; i++) {
		if (!table_sample_has_instant(&row->samples[i]))
			continue;
		least_ns = min64(least_ns, row->samples[i].error_ns);
		most_ns = max64(most_ns, row->samples[i].error_ns);
	}
	add_integer(&host->fields[ROW_BARRIER], row->barrier);
	add_integer(&host->fields[ROW_AT_NS], row->at_ns);
	add_integer(&host->fields[ROW_ELAPSED_NS], row->elapsed_ns);
	values_add(&host->fields[ROW_SKEW_NS], known(row->skew_ns));
	values_add(&host->fields[ROW_LEAST_ERROR_NS], most_ns < least_ns ? NAN : (double)least_ns);
	values_add(&host->fields[ROW_MOST_ERROR_NS], most_ns < least_ns ? NAN : (double)most_ns);
	values_add(&host->fields[ROW_IN_WORKLOAD], row->has_workload ? row->in_workload : NAN);
	host->early_ns = row->early_ns;
	host->has_workload_column |= row->has_workload;
	if (!last || strcmp(last->phase, row->phase) != 0 || strcmp(last->marks, row->marks) != 0)
		ARRAY_ADD(host->names,
			  {host->stored_rows, xstrdup(row->phase), xstrdup(row->marks)});
	host->stored_rows++;
}

void fill_mark(struct host *host, const struct table_mark *mark)
{
	bool has_fields = strcmp(mark->fields, "{}") != 0 || strcmp(mark->begin_fields, "{}") != 0;
	json_auto_t *fields = NULL;

	if (mark->edge == EDGE_BEGIN)
		return;
	if (host->marks.count == MARKS_MAX) {
		AUTO_OMISSIONS struct omissions one = {0};

		omissions_count(&one, OMISSION_DOUBT, "", 1, "mark",
				"only half a million are kept");
		omissions_merge(&host->omissions, &one, NULL);
		return;
	}
	fields = has_fields ? table_mark_fields(mark) : NULL;
	ARRAY_ADD(host->marks,
		  {xstrdup(mark->name), mark->edge == EDGE_END ? xstrdup(mark->path) : NULL,
		   json_object_size(fields) ? json_dumps(fields, JSON_COMPACT) : NULL, mark->depth,
		   min64(mark->begin_time_ns, mark->end_time_ns), mark->end_time_ns,
		   mark->never_ended, 0, mark->number});
}

static uintptr_t find_figure(struct collector_fill *fill, const struct column *like)
{
	struct process_table *table = &fill->collector->processes;
	size_t figure = map_place(&fill->figures, like->name, table->figures.count);
	size_t process = map_place(&fill->processes, like->instance, table->processes.count);

	if (figure == table->figures.count && figure < FIGURES_MAX)
		ARRAY_ADD(table->figures, column_new(like, &fill->collector->store));
	if (process == table->processes.count) {
		ARRAY_ADD(table->processes, {xstrdup(like->instance), UINT32_MAX});
		ARRAY_ADD(fill->slots, 0);
	}
	return figure < FIGURES_MAX ? 2 * (process * FIGURES_MAX + figure) + 1 : 0;
}

void fill_column(struct collector_fill *fill, struct table_column *column)
{
	struct host_collector *collector = fill->collector;
	struct column like = {collector,
			      (char *)column->path,
			      (char *)column->instance,
			      (char *)column->name,
			      (char *)column->unit,
			      column->kind,
			      column->own             ? COLUMN_OWN
			      : column->is_of_process ? COLUMN_PROCESS
						      : COLUMN_TOOL,
			      column->own,
			      column->is_label,
			      false,
			      column->was_zero,
			      column->starts_at_zero,
			      column->before,
			      .before_ns = column->before_ns};

	if (column->is_of_process)
		column->user =
			(void *)find_figure(fill, &like); // NOLINT(performance-no-int-to-ptr)
	else
		column->user = *ARRAY_ADD(collector->columns, column_new(&like, &collector->store));
}

bool fill_may_forget(void *context, struct table_column *column)
{
	(void)context;
	return !column->user || column->is_of_process;
}

static void stage_figure(struct collector_fill *fill, size_t row, const struct table_cell *cell)
{
	struct process_table *table = &fill->collector->processes;
	size_t id = (uintptr_t)cell->column->user / 2 / FIGURES_MAX;
	size_t figure = (uintptr_t)cell->column->user / 2 % FIGURES_MAX;

	if (table->processes.at[id].last_row != row) {
		table->processes.at[id].last_row = (uint32_t)row;
		fill->slots.at[id] = (uint32_t)fill->ids.count;
		ARRAY_ADD(fill->ids, (uint32_t)id);
		for (size_t i = 0; i < table->figures.count; i++)
			ARRAY_ADD(fill->records, NAN);
	}
	fill->records.at[fill->slots.at[id] * table->figures.count + figure] =
		isfinite(cell->value) ? cell->value : NO_NUMBER;
}

static void add_records(struct collector_fill *fill, size_t row)
{
	struct process_table *table = &fill->collector->processes;
	const double *staged = fill->records.at;

	ARRAY_EACH (id, fill->ids) {
		ARRAY_EACH (figure, table->figures) {
			(*figure)->has_values |= isfinite(*staged);
			values_put(&(*figure)->values, table->ids.count, *staged++);
		}
		values_add(&table->rows, (double)row);
		values_add(&table->ids, *id);
	}
	fill->ids.count = fill->records.count = 0;
}

static void add_cell(struct column *column, size_t row, const struct table_cell *cell)
{
	column->has_values |= isfinite(cell->value);
	values_put(&column->values, row, isfinite(cell->value) ? cell->value : NAN);
	if (cell->window_ns <= 0)
		return;
	if (!column->windows_s) {
		column->windows_s = xcalloc(1, sizeof(*column->windows_s));
		column->windows_s->store = column->values.store;
	}
	values_put(column->windows_s, row, seconds_of(cell->window_ns));
}

static unsigned flags_of(const struct table_sample *sample)
{
	return (unsigned)sample->outcome | SAMPLE_DUE | (sample->is_whole ? SAMPLE_WHOLE : 0U) |
	       (sample->seems_whole ? SAMPLE_SEEMS_WHOLE : 0U) |
	       (sample->follows_stale ? SAMPLE_AFTER_STALE : 0U) |
	       (sample->collector->tails > 0 ? SAMPLE_AFTER_CUT : 0U) |
	       (table_sample_has_instant(sample) ? SAMPLE_TIMED : 0U) |
	       (sample->reading.is_estimated ? SAMPLE_ESTIMATED : 0U) |
	       (sample->reading.span_is_estimated ? SAMPLE_SPAN_ESTIMATED : 0U) |
	       sample->reading.basis * SAMPLE_BASIS;
}

void fill_sample(struct collector_fill *fill, size_t row, const struct table_sample *sample)
{
	struct values *fields = fill->collector->fields;

	fill->collector->is_passive |= sample->is_passive;
	values_put(&fields[SAMPLE_FLAGS], row, flags_of(sample));
	values_put(&fields[SAMPLE_WINDOW_S], row,
		   sample->window_ns > 0 ? seconds_of(sample->window_ns) : NAN);
	values_put(&fields[SAMPLE_LAG_NS], row, (double)table_sample_instant_ns(sample, 0));
	values_put(&fields[SAMPLE_SPAN_NS], row, known(sample->reading.span_ns));
	for (const struct table_cell *cell = sample->cells;
	     cell < sample->cells + sample->cell_count; cell++) {
		if ((uintptr_t)cell->column->user & 1)
			stage_figure(fill, row, cell);
		else if (cell->column->user)
			add_cell(cell->column->user, row, cell);
	}
	add_records(fill, row);
}

void fill_result(struct collector_fill *fill, const struct table_result *result)
{
	ARRAY_ADD(fill->collector->results,
		  {xasprintf("%s.%s", fill->collector->name, result->name),
		   xstrdup(result->instance), xstrdup(result->column), xstrdup(result->unit),
		   result->value, false});
}

void fill_finish(struct collector_fill *fill)
{
	store_flush(&fill->collector->store);
	edges_finish(fill);
	fill->collector->is_loaded = true;
	map_free(&fill->processes);
	map_free(&fill->figures);
	FREE_ALL(fill->ids.at, fill->slots.at, fill->records.at);
}
