#include "read/table/table.h"

#include <inttypes.h>
#include <jansson.h>
#include <math.h>
#include <string.h>

#include "base/clock.h"
#include "base/memory.h"
#include "base/number.h"
#include "read/table/collector_rows.h"
#include "read/table/phases.h"

struct table {
	struct table_handlers handlers;
	bool raw;
	char host[256];
	struct collector_rows *collectors[COLLECTORS_MAX];
	int collector_count; /* the highest index, plus one */
	struct phases *phases;
	bool in_checkpoint;
	bool is_finished;
	int64_t wall_ns;
	int64_t clock_error_ns;
	int64_t lost_events;
	size_t column_count;
	bool has_rows;
	struct table_row row; /* the last */
	int64_t period_ns;
	int64_t offset_ns;
	struct table_sample samples[COLLECTORS_MAX];
	struct cells cells;
};

struct table *table_new(const struct table_handlers *handlers, bool raw)
{
	struct table *table = xcalloc(1, sizeof(*table));

	table->handlers = *handlers;
	table->raw = raw;
	table->clock_error_ns = NO_DURATION;
	table->phases = phases_new(&table->handlers);
	return table;
}

void table_free(struct table *table)
{
	if (!table)
		return;
	for (int i = 0; i < table->collector_count; i++)
		collector_rows_free(table->collectors[i]);
	phases_free(table->phases);
	free(table->cells.at);
	free(table);
}

static void read_host(struct table *table, const struct event *run)
{
	json_auto_t *about = json_loadb(run->data ? run->data : "", run->size, 0, NULL);

	snprintf(table->host, sizeof(table->host), "%s",
		 json_string_value(json_object_get(about, "host")) ?: "");
}

/* So that sums and differences of times from a damaged stream do not overflow. */
static int64_t sane(int64_t time_ns)
{
	return clamp64(time_ns, 0, NEVER - 2);
}

static void gather(struct table *table, const struct event_barrier *barrier, struct table_row *row)
{
	const struct table_cell *cells;

	table->cells.count = 0;
	for (int i = 0; i < table->collector_count; i++) {
		struct collector_rows *rows = table->collectors[i];

		if (!rows || !collector_rows_take(rows, barrier, &table->samples[row->sample_count],
						  &table->cells))
			continue;
		row->sample_count++;
		/* Right even if the wall clock has been stepped since the barrier. */
		if (collector_rows_barrier_time(rows) != NO_TIME)
			row->time_ns = sane(collector_rows_barrier_time(rows));
	}
	row->cells = cells = table->cells.at;
	row->cell_count = table->cells.count;
	for (size_t i = 0; i < row->sample_count && cells; i++) {
		table->samples[i].cells = cells;
		cells += table->samples[i].cell_count;
	}
}

static void end_barrier(struct table *table, const struct event *event)
{
	const struct event_barrier *barrier = &event->barrier;
	const struct table_row *last = &table->row;
	struct table_row row = {
		.host = table->host,
		.barrier = barrier->barrier,
		.epoch = barrier->epoch,
		.at_ns = sane(barrier->at_ns),
		.time_ns =
			sane(sane(event->time_ns) - (sane(event->wall_ns) - sane(barrier->at_ns))),
		.period_ns = table->period_ns,
		.offset_ns = table->offset_ns,
		.skew_ns = barrier->skew_ns < 0 ? NO_DURATION : barrier->skew_ns,
		.locked = barrier->locked,
		.samples = table->samples,
	};

	gather(table, barrier, &row);
	phases_name(table->phases, &row);
	if (barrier->measured) {
		if (table->has_rows)
			row.elapsed_ns =
				sane(last->elapsed_ns + (row.epoch == last->epoch
								 ? row.at_ns - last->at_ns
								 : row.time_ns - last->time_ns));
		table->row = row;
		table->has_rows = true;
		columns_announce(&table->cells, &table->handlers, &table->column_count);
		if (table->handlers.row)
			table->handlers.row(table->handlers.context, &row);
	}
	for (int i = 0; i < table->collector_count; i++)
		if (table->collectors[i])
			collector_rows_sweep(table->collectors[i], &table->handlers);
}

static void feed_collector(struct table *table, const struct event *event)
{
	struct collector_rows **rows = &table->collectors[event->collector];

	if (!*rows && event->type == EVENT_COLLECTOR) {
		*rows = collector_rows_new(event->collector, table->raw);
		table->collector_count = (int)max64(table->collector_count, event->collector + 1);
	}
	if (*rows)
		collector_rows_feed(*rows, event, table->in_checkpoint);
}

static void cross_checkpoint(struct table *table, const struct event *event)
{
	table->in_checkpoint = event->checkpoint.edge == EDGE_BEGIN;
	phases_feed(table->phases, event);
	for (int i = 0; i < table->collector_count; i++)
		if (table->collectors[i])
			collector_rows_feed(table->collectors[i], event, table->in_checkpoint);
}

void table_feed(struct table *table, const struct event *event)
{
	struct event mark;

	table->wall_ns = event->wall_ns;
	switch (event->type) {
	case EVENT_RUN:
		read_host(table, event);
		break;
	case EVENT_CLOCK:
		table->clock_error_ns = max64(event->clock.error_ns, NO_DURATION);
		break;
	case EVENT_PERIOD:
		table->period_ns = sane(event->period.period_ns);
		table->offset_ns = clamp64(event->period.offset_ns, -NEVER, NEVER);
		break;
	case EVENT_BARRIER:
		if (!table->in_checkpoint)
			end_barrier(table, event);
		break;
	case EVENT_MARK:
		mark = *event;
		mark.time_ns = sane(event->time_ns);
		phases_feed(table->phases, &mark);
		break;
	case EVENT_CHECKPOINT:
		cross_checkpoint(table, event);
		break;
	case EVENT_LOST:
		table->lost_events = sane(table->lost_events + sane(event->lost.events));
		break;
	case EVENT_END:
		table_finish(table);
		break;
	default:
		if (event->collector >= 0 && event->collector < COLLECTORS_MAX)
			feed_collector(table, event);
	}
}

void table_finish(struct table *table)
{
	if (table->is_finished)
		return;
	table->is_finished = true;
	phases_finish(table->phases, table->wall_ns);
	for (int i = 0; i < table->collector_count; i++)
		if (table->collectors[i])
			collector_rows_finish(table->collectors[i]);
}

const char *table_host(const struct table *table)
{
	return table->host;
}

int64_t table_clock_error_ns(const struct table *table)
{
	return table->clock_error_ns;
}

const struct table_collector *table_collector(const struct table *table, int index)
{
	if (index < 0 || index >= table->collector_count || !table->collectors[index])
		return NULL;
	return collector_rows_collector(table->collectors[index]);
}

void table_warnings(const struct table *table, struct strings *sentences)
{
	if (table->lost_events > 0)
		strings_adopt(sentences,
			      xasprintf("the run lost %" PRId64
					" of its events, so rows or values may be missing",
					table->lost_events));
	for (int i = 0; i < table->collector_count; i++)
		if (table->collectors[i])
			collector_rows_warnings(table->collectors[i], sentences);
	phases_warnings(table->phases, sentences);
}

double table_row_find(const struct table_row *row, const char *path)
{
	for (size_t i = 0; i < row->cell_count; i++)
		if (strcmp(row->cells[i].column->path, path) == 0)
			return row->cells[i].value;
	return NAN;
}
