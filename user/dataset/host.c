#include "dataset/host.h"

#include "base/number.h"
#include "base/text.h"
#include "preset/facts.h"
#include "quantity/quantity.h"
#include "read/table/columns.h"
#include "read/table/totals.h"

static void start_collector(struct host_collector *collector, struct host *host, int index,
			    const char *name)
{
	*collector = (struct host_collector){host, index, xstrdup(name), .every = 1};
	for (int i = 0; i < SAMPLE_FIELDS; i++)
		collector->fields[i].store = &collector->store;
	for (int i = 0; i < EDGE_FIELDS; i++)
		collector->edge_fields[i].store = &collector->store;
	collector->processes.rows.store = collector->processes.ids.store = &collector->store;
}

struct host *host_new(const char *path)
{
	struct host *host = xcalloc(1, sizeof(*host));

	host->path = xstrdup(path);
	for (int i = 0; i < ROW_FIELDS; i++)
		host->fields[i].store = &host->store;
	accounts_start(&host->accounts, &host->store);
	start_collector(&host->own, host, NO_COLLECTOR, "");
	return host;
}

struct host_collector *host_add_collector(struct host *host, int index, const char *name)
{
	struct host_collector *collector = xcalloc(1, sizeof(*collector));

	start_collector(collector, host, index, name);
	return *ARRAY_ADD(host->collectors, collector);
}

struct host_collector *host_collector_at(const struct host *host, int index)
{
	ARRAY_EACH (collector, host->collectors)
		if ((*collector)->index == index)
			return *collector;
	return NULL;
}

struct column *column_new(const struct column *like, struct store *store)
{
	struct column *column = xcalloc(1, sizeof(*column));

	memcpy(column, like, offsetof(struct column, values));
	column->path = xstrdup(like->path ?: "");
	column->instance = xstrdup(like->instance ?: "");
	column->name = xstrdup(like->name ?: "");
	column->unit = xstrdup(like->unit ?: "");
	column->values.store = store;
	column->factor = 1;
	return column;
}

void column_free(struct column *column)
{
	values_free(&column->values);
	if (column->windows_s)
		values_free(column->windows_s);
	if (column->edges)
		values_free(column->edges);
	FREE_ALL(column->path, column->instance, column->name, column->unit, column->usual_path,
		 column->windows_s, column->edges, column);
}

/* A short sample looks whole until its remainder turns up, one sample later. */
static void settle_samples(struct host_collector *collector)
{
	size_t rows = collector->host->stored_rows;
	AUTO_FREE double *stored = values_copy(&collector->fields[SAMPLE_FLAGS], rows);
	unsigned next = 0;

	collector->flags = xcalloc(rows + 1, sizeof(*collector->flags));
	for (size_t row = rows; row-- > 0;) {
		unsigned flags = stored[row] > 0 && stored[row] < SAMPLE_COMPLETE
					 ? (unsigned)stored[row]
					 : 0;

		if (flags & SAMPLE_WHOLE ||
		    (flags & SAMPLE_SEEMS_WHOLE && !((flags | next) & SAMPLE_AFTER_CUT)))
			flags |= SAMPLE_COMPLETE;
		collector->flags[row] = (uint16_t)flags;
		next = flags ?: next;
	}
}

static void settle_collector(struct host_collector *collector)
{
	AUTO_STRINGS struct strings notes = {0};

	collector->every = clamp64(collector->every, 1, INT32_MAX);
	if (collector->declaration) {
		declared_read(&collector->declared, collector->declaration,
			      strlen(collector->declaration), collector->is_poll, true, &notes);
		collector->preset = collector->declared.preset;
	}
	ARRAY_EACH (result, collector->results)
		result->more_is_better = collector_wants_more(collector, result->instance,
							      result->name, result->unit);
	settle_samples(collector);
}

void host_settle(struct host *host)
{
	const json_t *collector;
	size_t i;

	host->rows = host->stored_rows;
	host->period_ns = clamp64(host->period_ns, 1, NEVER / 8);
	host->late_ns = clamp64(host->late_ns, -NEVER / 8, host->period_ns - 1);
	host->early_ns = clamp64(host->early_ns, 0,
				 host->period_ns - 1 - (host->rows == 1 ? host->late_ns : 0));
	host->elapsed_ns = (int64_t *)values_copy(&host->fields[ROW_ELAPSED_NS], host->rows);
	accounts_settle(&host->accounts);
	host->outcome = outcome_read(host->manifest);
	host->cpus = member_number(host->manifest, "cpus");
	json_array_foreach (json_object_get(host->manifest, "collectors"), i, collector)
		host->tolerance_ns =
			max64(host->tolerance_ns, member_count(collector, "tolerance_ns"));
	host->tolerance_ns = host->tolerance_ns ?: MS;
	/* The event of the workload's end is sent late, so use the measured time. */
	if (host->outcome.has_cost && host_has_workload(host))
		host->workload.end_ns =
			host->workload.begin_ns + max64(host->outcome.cost.wall_ns, 1);
	ARRAY_EACH (each, host->collectors)
		if ((*each)->is_loaded)
			settle_collector(*each);
}

/* The first row covers the period before it, and the last one's samples may be a bit late. */
static void crop_marks(struct host *host)
{
	int64_t begin_ns = host->origin_ns + row_stretch(host, 0).begin_ns;
	int64_t end_ns = host->origin_ns + host->elapsed_ns[host->rows - 1] + host->period_ns / 4;
	size_t kept = 0;

	ARRAY_EACH (mark, host->marks) {
		if (mark->end_ns >= begin_ns && mark->begin_ns <= end_ns) {
			host->marks.at[kept++] = *mark;
			continue;
		}
		FREE_ALL(mark->name, mark->path, mark->fields);
	}
	host->marks.count = kept;
}

void host_crop(struct host *host, size_t from, size_t until)
{
	host->skipped_rows = from;
	host->rows = until - from;
	host->elapsed_ns += from;
	for (int i = 0; i < ROW_FIELDS; i++)
		host->fields[i].first -= (ssize_t)from;
	ARRAY_EACH (collector, host->collectors) {
		for (int i = 0; i < SAMPLE_FIELDS; i++)
			(*collector)->fields[i].first -= (ssize_t)from;
		ARRAY_EACH (column, (*collector)->columns) {
			(*column)->values.first -= (ssize_t)from;
			if ((*column)->windows_s)
				(*column)->windows_s->first -= (ssize_t)from;
		}
	}
	if (host->rows > 0)
		crop_marks(host);
}

bool collector_wants_more(const struct host_collector *collector, const char *instance,
			  const char *name, const char *unit)
{
	return !facts_find(collector->preset, FACT_LOWER, instance, name) &&
	       (facts_find(collector->preset, FACT_HIGHER, instance, name) ||
		facts_find(collector->preset, FACT_GOAL, instance, name) ||
		(collector_is_captured(collector) && strstr(unit, "/s")));
}

static double watts_in(const struct column *column)
{
	/* These are settings, in watts that nothing draws. */
	static const char *const limits[] = {"limit", "cap", "tdp", "max"};
	struct unit unit = unit_parse(column->unit);
	bool is_amount = column->kind == KIND_COUNT || column->kind == KIND_TOTAL;

	if (unit.dimension == DIMENSION_POWER
		    ? is_amount || *unit.per
		    : unit.dimension != DIMENSION_ENERGY ||
			      strcmp(unit.per, is_amount ? "" : "/s") != 0)
		return 0;
	for (size_t i = 0; i < COUNT_OF(limits); i++)
		if (strcasestr(column->name, limits[i]))
			return 0;
	return unit.scale;
}

/* A * in the usual spelling stands for this one. */
static char *usual_spelling(const char *usual, const char *text)
{
	const char *star = usual ? strchrnul(usual, '*') : NULL;

	return usual ? xasprintf("%.*s%s%s", (int)(star - usual), usual, *star ? text : "",
				 star + !!*star)
		     : NULL;
}

static void look_up_facts(struct host *host, struct column *column)
{
	const struct preset *preset = column->collector->preset;
	AUTO_FREE char *usual_instance = usual_spelling(
		*column->instance ? facts_find(preset, FACT_INSTANCE, "", column->instance) : NULL,
		column->instance);
	const char *instance = usual_instance ?: column->instance;
	AUTO_FREE char *usual_name =
		usual_spelling(facts_find(preset, FACT_NAME, instance, column->name), column->name);
	const char *name = usual_name ?: column->name;

	column->subject = facts_find(preset, FACT_SUBJECT, instance, name);
	column->is_peak = column->kind == KIND_GAUGE && facts_is_peak(preset, instance, name);
	column->more_is_better =
		collector_wants_more(column->collector, instance, name, column->unit);
	column->watts = watts_in(column);
	column->subject = column->watts > 0 ? "power" : column->subject;
	if (!usual_instance && !usual_name)
		return;
	column->usual_path = columns_path(column->collector->name, instance, name);
	map_place(&host->paths, column->usual_path, host->columns.count - 1);
}

void column_set_parts(struct column *column, const double *parts)
{
	struct host *host = column->collector->host;

	column->edges = xcalloc(1, sizeof(*column->edges));
	column->edges->store = &host->derived;
	for (size_t i = 0; i < host->parts.count; i++)
		values_add(column->edges, isfinite(parts[i]) ? parts[i] : NAN);
	store_flush(&host->derived);
}

struct column *host_list_column(struct host *host, struct column *column)
{
	column->step_ns = column->kind == KIND_TOTAL ? total_step_ns(column->unit) : 0;
	ARRAY_ADD(host->columns, column);
	column->has_values &=
		column->values.first < (ssize_t)host->rows && values_end(&column->values) > 0;
	if (!column->has_values || column->is_label)
		return column;
	map_set(&host->paths, column->path, host->columns.count - 1);
	if (column->role == COLUMN_TOOL)
		look_up_facts(host, column);
	return column;
}

struct column *host_add_computed(struct host *host, const struct column *like, const double *rows)
{
	struct column *column = column_new(like, &host->derived);

	for (size_t row = 0; row < host->rows; row++)
		if (isfinite(rows[row]))
			values_put(&column->values, row, rows[row]);
	store_flush(&host->derived);
	column->has_values = true;
	return host_list_column(host, *ARRAY_ADD(column->collector->columns, column));
}

const struct column *host_find_column(const struct host *host, const char *path)
{
	ssize_t place = map_get(&host->paths, path);

	if (place < 0 && text_starts_with(path, host->prefix))
		place = map_get(&host->paths, path + strlen(host->prefix));
	return place < 0 ? NULL : host->columns.at[place];
}

const char *host_setup(const struct host *host, const char *name)
{
	return json_string_value(json_object_get(json_object_get(host->manifest, "setup"), name));
}

static void free_collector(struct host_collector *collector)
{
	struct process_table *table = &collector->processes;

	for (int i = 0; i < SAMPLE_FIELDS; i++)
		values_free(&collector->fields[i]);
	for (int i = 0; i < EDGE_FIELDS; i++)
		values_free(&collector->edge_fields[i]);
	ARRAY_EACH (column, collector->columns)
		column_free(*column);
	ARRAY_EACH (figure, table->figures)
		column_free(*figure);
	ARRAY_EACH (process, table->processes)
		free(process->instance);
	ARRAY_EACH (result, collector->results)
		FREE_ALL(result->path, result->instance, result->name, result->unit);
	values_free(&table->rows);
	values_free(&table->ids);
	omissions_free(&collector->omissions);
	declared_free(&collector->declared);
	store_free(&collector->store);
	FREE_ALL(collector->name, collector->declaration, collector->flags, collector->columns.at,
		 collector->results.at, table->figures.at, table->processes.at);
}

void host_free(struct host *host)
{
	ARRAY_EACH (collector, host->collectors) {
		free_collector(*collector);
		free(*collector);
	}
	free_collector(&host->own);
	for (int i = 0; i < ROW_FIELDS; i++)
		values_free(&host->fields[i]);
	ARRAY_EACH (names, host->names)
		FREE_ALL(names->phase, names->marks);
	ARRAY_EACH (mark, host->marks)
		FREE_ALL(mark->name, mark->path, mark->fields);
	ARRAY_EACH (notice, host->notices)
		free(notice->text);
	ARRAY_EACH (states, host->states) {
		values_free(&(*states)->edges);
		free(*states);
	}
	ARRAY_EACH (program, host->programs)
		free(program->name);
	accounts_free(&host->accounts);
	json_decref(host->manifest);
	omissions_free(&host->omissions);
	map_free(&host->paths);
	store_free(&host->store);
	store_free(&host->states_store);
	store_free(&host->derived);
	FREE_ALL(host->path, host->name, host->command, host->names.at, host->marks.at,
		 host->edges.at, host->parts.at, host->notices.at, host->collectors.at,
		 host->states.at, host->elapsed_ns ? host->elapsed_ns - host->skipped_rows : NULL,
		 host->prefix, host->label, host->places, host->columns.at, host->whole.at,
		 host->working.at, host->programs.at, host);
}
