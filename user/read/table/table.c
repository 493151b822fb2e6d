#include "read/table/table.h"

#include <inttypes.h>
#include <jansson.h>
#include <math.h>
#include <string.h>
#include <sys/queue.h>

#include "event/drops.h"
#include "read/table/collector_rows.h"
#include "read/table/phases.h"
#include "read/table/threads.h"

#define WAITING_ROWS_MAX 2048

/* A row whose barrier has ended. It has no samples yet, and its texts are its own. */
struct waiting_row {
	struct event_barrier barrier;
	struct table_row row;
	STAILQ_ENTRY(waiting_row) link;
};

struct table {
	struct table_handlers handlers;
	struct run_facts facts;
	struct stream_context context;
	struct collector_rows *collectors[COLLECTORS_MAX];
	bool wants_tasks;
	server_lister *list_servers;
	const char *run;
	struct threads *threads;
	struct spans spans;
	struct buffer phase, marks; /* of the last barrier */
	bool has_workload;
	int64_t workload_begin_ns, workload_end_ns; /* or NEVER */
	struct results results;
	STAILQ_HEAD(, waiting_row) waiting;
	size_t waiting_count;
	struct waiting_row *given; /* the last, which the handler may still be using */
	bool gives_on_request;
	bool is_finished;
	bool has_damage;
	struct announced announced;
	bool has_rows;
	struct table_row row; /* the last */
	struct table_sample samples[COLLECTORS_MAX];
	struct cells cells;
};

/* A mark that came late has its true time only on the wall clock. */
static void tell_mark(void *context, struct span *span, enum edge edge, const struct event *mark)
{
	const struct table *table = context;
	AUTO_FREE char *fields = mark && mark->size ? xstrndup(mark->data, mark->size) : NULL;
	int64_t time_ns = sane_time_ns(sane_ns(table->context.latest.wall_ns) -
				       table->context.wall_offset_ns);

	if (edge != EDGE_END)
		span->true_begin_ns = time_ns;
	if (table->handlers.mark)
		table->handlers.mark(
			table->handlers.context,
			&(struct table_mark){
				.edge = edge,
				.id = span->id,
				.number = span->begin->mark.span,
				.name = span->begin->text,
				.path = span->path,
				.depth = span->depth,
				.fields = fields ? fields : "{}",
				.begin_fields = span->begin->size ? span->begin->data : "{}",
				.begin_ns = span->begin->wall_ns,
				.end_ns = edge == EDGE_BEGIN ? NO_TIME
							     : table->context.latest.wall_ns,
				.begin_time_ns = span->true_begin_ns,
				.end_time_ns = time_ns,
				.never_ended = !mark,
			});
}

struct table *table_new(const struct table_handlers *handlers, bool raw)
{
	struct table *table = xcalloc(1, sizeof(*table));

	table->handlers = *handlers;
	table->facts = (struct run_facts){.raw = raw};
	table->spans = (struct spans){.tell = tell_mark, .context = table};
	table->workload_begin_ns = table->workload_end_ns = NEVER;
	STAILQ_INIT(&table->waiting);
	return table;
}

static void free_row(struct waiting_row *waiting)
{
	if (!waiting)
		return;
	free((char *)waiting->row.phase);
	free((char *)waiting->row.marks);
	free(waiting);
}

static struct waiting_row *take_first(struct table *table)
{
	struct waiting_row *first = STAILQ_FIRST(&table->waiting);

	STAILQ_REMOVE_HEAD(&table->waiting, link);
	table->waiting_count--;
	return first;
}

void table_free(struct table *table)
{
	if (!table)
		return;
	for (int i = 0; i < table->context.collector_count; i++)
		collector_rows_free(table->collectors[i]);
	while (table->waiting_count > 0)
		free_row(take_first(table));
	free_row(table->given);
	threads_free(table->threads);
	results_free(&table->results);
	context_free(&table->context);
	spans_free(&table->spans);
	buffer_free(&table->phase);
	buffer_free(&table->marks);
	free(table->cells.at);
	free(table);
}

static void gather(struct table *table, const struct event_barrier *barrier, struct table_row *row)
{
	const struct table_cell *cells;

	table->cells.count = 0;
	for (int i = 0; i < table->context.collector_count; i++) {
		struct collector_rows *rows = table->collectors[i];

		if (rows && collector_rows_take(rows, barrier, row,
						&table->samples[row->sample_count], &table->cells))
			row->sample_count++;
	}
	if (barrier->measured && table->context.collector_count < COLLECTORS_MAX &&
	    threads_take(table->threads, row, table->workload_begin_ns,
			 &table->samples[row->sample_count], &table->cells))
		row->sample_count++;
	row->cells = cells = table->cells.at;
	row->cell_count = table->cells.count;
	for (size_t i = 0; i < row->sample_count && cells; i++) {
		table->samples[i].cells = cells;
		table->samples[i].early_ns = row->early_ns;
		cells += table->samples[i].cell_count;
	}
}

static double share_in_workload(const struct table *table, const struct table_row *row)
{
	int64_t begin_ns = table_row_begin_ns(row), end_ns = table_row_end_ns(row);
	int64_t inside_ns =
		min64(table->workload_end_ns, end_ns) - max64(table->workload_begin_ns, begin_ns);

	return round(1e6 * (double)max64(inside_ns, 0) / (double)max64(end_ns - begin_ns, 1)) / 1e6;
}

static void end_barrier(struct table *table, const struct event *event)
{
	const struct event_barrier *barrier = &event->barrier;
	struct waiting_row *waiting = xcalloc(1, sizeof(*waiting));
	int64_t period_ns = table->context.grid.period_ns;
	struct table_row row = {
		.host = table->context.host,
		.barrier = barrier->barrier,
		.epoch = barrier->epoch,
		.at_ns = sane_time_ns(barrier->at_ns),
		.time_ns =
			sane_time_ns(sane_time_ns(event->time_ns) -
				     (sane_time_ns(event->wall_ns) - sane_time_ns(barrier->at_ns))),
		.period_ns = period_ns,
		.offset_ns = table->context.grid.offset_ns,
		.late_ns = clamp64(barrier->late_ns, -NEVER / 8, period_ns),
		.early_ns = clamp64(barrier->early_ns, 0, 2 * period_ns),
		.skew_ns = barrier->skew_ns < 0 ? NO_DURATION : barrier->skew_ns,
		.locked = barrier->locked,
		.has_workload = table->has_workload,
		.samples = table->samples,
	};

	/* Right even if the wall clock has been stepped since the barrier. */
	for (int i = 0; i < table->context.collector_count; i++) {
		int64_t time_ns =
			table->collectors[i]
				? collector_rows_barrier_time(table->collectors[i], barrier)
				: NO_TIME;

		row.time_ns = time_ns == NO_TIME ? row.time_ns
						 : sane_time_ns(sane_ns(time_ns) + row.early_ns);
	}
	grid_instant_of(&table->context.grid, event, &row.moment);
	phases_name(&table->spans, &row, &table->phase, &table->marks);
	row.phase = xstrdup(row.phase);
	row.marks = xstrdup(row.marks);
	row.in_workload = share_in_workload(table, &row);
	*waiting = (struct waiting_row){.barrier = *barrier, .row = row};
	STAILQ_INSERT_TAIL(&table->waiting, waiting, link);
	table->waiting_count++;
}

static bool is_ready(const struct table *table, const struct waiting_row *waiting)
{
	int64_t now_ns = sane_time_ns(table->context.latest.time_ns);
	bool all_are = threads_are_ready(table->threads, &waiting->row, now_ns);

	if (table->is_finished || !waiting->barrier.measured ||
	    table->waiting_count > WAITING_ROWS_MAX)
		return true;
	for (int i = 0; i < table->context.collector_count; i++) {
		if (!table->collectors[i])
			continue;
		if (collector_rows_is_filling(table->collectors[i]))
			return true;
		all_are &=
			collector_rows_is_ready(table->collectors[i], waiting->row.time_ns, now_ns);
	}
	return all_are;
}

static void give(struct table *table, struct table_row *row)
{
	const struct table_row *last = &table->row;

	if (table->has_rows)
		row->elapsed_ns =
			sane_time_ns(last->elapsed_ns + (row->epoch == last->epoch
								 ? row->at_ns - last->at_ns
								 : row->time_ns - last->time_ns));
	table->row = *row;
	table->has_rows = true;
	columns_announce(row, &table->handlers, &table->announced);
	if (table->handlers.row)
		table->handlers.row(table->handlers.context, row);
}

bool table_give_row(struct table *table)
{
	bool has_given = false;

	while (!has_given && table->waiting_count > 0 &&
	       is_ready(table, STAILQ_FIRST(&table->waiting))) {
		free_row(table->given);
		table->given = take_first(table);
		gather(table, &table->given->barrier, &table->given->row);
		has_given = table->given->barrier.measured;
		if (has_given)
			give(table, &table->given->row);
		for (int i = 0; i < table->context.collector_count; i++)
			if (table->collectors[i])
				collector_rows_sweep(table->collectors[i], &table->handlers);
	}
	return has_given;
}

static void give_what_is_ready(struct table *table)
{
	while (!table->gives_on_request && table_give_row(table))
		continue;
}

void table_give_on_request(struct table *table)
{
	table->gives_on_request = true;
}

void table_add_tasks(struct table *table, server_lister *list_servers, const char *run)
{
	table->wants_tasks = true;
	table->list_servers = list_servers;
	table->run = run;
}

static void feed_collector(struct table *table, int index, const struct event *event)
{
	struct collector_rows **rows = &table->collectors[index];

	if (!*rows && event->type == EVENT_COLLECTOR)
		*rows = collector_rows_new(index, &table->facts, &table->results);
	if (*rows)
		collector_rows_feed(*rows, event, table->context.grid.in_checkpoint);
}

static void follow_run(struct table *table, const struct event *event)
{
	struct run_facts *facts = &table->facts;

	if (event->type == EVENT_RUN) {
		json_auto_t *about = json_loadb(event->data ?: "", event->size, 0, NULL);
		json_t *offset = json_object_get(about, "boot_offset_ns");

		facts->knows_boot_clock = json_is_integer(offset);
		facts->boot_offset_ns = sane_ns(json_integer_value(offset));
		facts->began_ns = sane_time_ns(event->time_ns);
		table->has_workload = json_object_get(json_object_get(about, "config"), "workload");
		if (table->wants_tasks && !table->threads)
			table->threads = threads_new(about, table->list_servers, table->run);
	} else if (event->type == EVENT_WORKLOAD) {
		*(event->workload.edge == EDGE_BEGIN ? &table->workload_begin_ns
						     : &table->workload_end_ns) =
			sane_time_ns(event->time_ns);
		if (event->workload.edge == EDGE_BEGIN && !table->context.grid.in_checkpoint)
			facts->workload_began_ns = table->workload_begin_ns;
	} else if (event->type == EVENT_CLOCK && (event->clock.step_ns || event->clock.epoch)) {
		/* It may have been a suspend, which the boot clock counts. */
		facts->knows_boot_clock = false;
	}
}

void table_feed(struct table *table, const struct event *event)
{
	follow_run(table, event);
	table->has_damage |= event->type == EVENT_LOST && event->lost.where == LOSS_DAMAGE;
	context_feed(&table->context, event);
	spans_feed(&table->spans, event);
	threads_feed(table->threads, event);
	if (event->type == EVENT_BARRIER && !table->context.grid.in_checkpoint)
		end_barrier(table, event);
	else if (event->type == EVENT_END)
		table_finish(table);
	else if (event->type == EVENT_CHECKPOINT || loss_may_join_samples(event))
		for (int i = 0; i < table->context.collector_count; i++)
			feed_collector(table, i, event);
	else if (event->collector != NO_COLLECTOR)
		feed_collector(table, event->collector, event);
	give_what_is_ready(table);
}

const struct stream_context *table_context(const struct table *table)
{
	return &table->context;
}

int64_t table_waiting_since_ns(const struct table *table)
{
	const struct waiting_row *each;

	STAILQ_FOREACH(each, &table->waiting, link)
	if (each->barrier.measured)
		return each->row.moment.time_ns;
	return NEVER;
}

void table_finish(struct table *table)
{
	if (table->is_finished)
		return;
	table->is_finished = true;
	give_what_is_ready(table);
	spans_finish(&table->spans);
	for (int i = 0; i < table->context.collector_count; i++)
		if (table->collectors[i])
			collector_rows_finish(table->collectors[i]);
}

const struct table_collector *table_collector(const struct table *table, int index)
{
	if (index < 0 || index >= table->context.collector_count || !table->collectors[index])
		return NULL;
	return collector_rows_collector(table->collectors[index]);
}

const struct table_result *table_result(const struct table *table, size_t index)
{
	return index < table->results.count ? &table->results.at[index] : NULL;
}

void table_tell_of(const struct table *table, int collector, struct omissions *omissions)
{
	if (collector != NO_COLLECTOR) {
		if (table_collector(table, collector))
			collector_rows_tell(table->collectors[collector], omissions);
		return;
	}
	if (table->context.lost_events > 0)
		omissions_say(omissions, OMISSION_DOUBT, "",
			      "the run lost %" PRId64
			      " of its events, so rows or values may be missing",
			      table->context.lost_events);
	if (table->has_damage)
		omissions_say(omissions, OMISSION_NOTE, "",
			      "if the damaged part of the trace ended a span or replaced a "
			      "tool's header, later rows still have the old names");
	phases_tell(&table->spans, omissions);
}

void table_tell(const struct table *table, struct omissions *omissions)
{
	for (int i = NO_COLLECTOR; i < table->context.collector_count; i++) {
		AUTO_OMISSIONS struct omissions own = {0};

		table_tell_of(table, i, &own);
		omissions_merge(omissions, &own, NULL);
	}
}

void table_limit_warnings(const struct table *table, struct strings *sentences)
{
	AUTO_OMISSIONS struct omissions omissions = {0};

	for (int i = 0; i < table->context.collector_count; i++)
		if (table->collectors[i])
			collector_rows_tell_limits(table->collectors[i], &omissions);
	omissions_to_texts(&omissions, sentences);
}

json_t *table_mark_fields(const struct table_mark *mark)
{
	json_t *fields = json_object();

	json_object_update_new(fields, json_loads(mark->fields, 0, NULL));
	json_object_update_missing_new(fields, json_loads(mark->begin_fields, 0, NULL));
	return fields;
}

double table_row_find(const struct table_row *row, const char *path)
{
	for (size_t i = 0; i < row->cell_count; i++)
		if (strcmp(row->cells[i].column->path, path) == 0)
			return row->cells[i].value;
	return NAN;
}

int64_t table_row_span_ns(const struct table_row *row)
{
	int64_t span_ns = NO_DURATION;

	for (size_t i = 0; i < row->sample_count; i++)
		span_ns = max64(span_ns, row->samples[i].reading.span_ns);
	return span_ns;
}

int64_t table_sample_instant_ns(const struct table_sample *sample, int64_t barrier_ns)
{
	for (size_t i = 0; sample->is_passive && i < sample->cell_count; i++) {
		const struct table_cell *cell = &sample->cells[i];

		if (cell->column->own == OWN_COLUMN_AGE && cell->value >= 0)
			return sane_ns(sane_ns(barrier_ns - sample->early_ns) -
				       llround(fmin(cell->value * (double)MS, (double)NEVER)));
	}
	return sane_ns(sane_ns(barrier_ns - sample->early_ns) + sample->error_ns);
}

bool table_forget_unused(void *context, struct table_column *column)
{
	(void)context;
	return !column->user;
}
