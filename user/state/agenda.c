#include "state/agenda.h"

#include <math.h>
#include <string.h>

#include "base/buffer.h"
#include "base/clock.h"
#include "base/memory.h"
#include "base/number.h"
#include "event/sorter.h"

/* The wait begins this much before a barrier, for the end of a sample that is early. */
#define EARLY_NS (25 * MS)

/* The sorter holds only events. A row waits as one, with its texts and cells packed in its data. */
enum {
	ROW_BARRIER,
	ROW_ELAPSED,
	ROW_SKEW,
	ROW_CELLS
};

/* The columns of a collector's last row. Their `user` is set, which keeps the table from freeing.
 */
struct present {
	struct table_column **columns;
	size_t count;
	int64_t write_ns;
};

struct agenda {
	step_visitor *visit;
	void *context;
	struct grid grid;
	struct table *table;
	struct event_sorter *waiting;
	struct moment given; /* of the last step */
	int64_t horizon_ns;  /* steps from here on wait */
	struct moment instant;
	struct present collectors[COLLECTORS_MAX];
	int collector_count;
	struct buffer packed;
	int64_t packed_cells;
	struct step_cell *cells;
};

bool step_ends_past(const struct step *step)
{
	return step->type == EVENT_CHECKPOINT && step->event->checkpoint.edge == EDGE_END;
}

static void add(struct agenda *agenda, struct event event, struct moment moment)
{
	if (moment.time_ns < agenda->given.time_ns)
		moment = agenda->given;
	event.time_ns = moment.time_ns;
	event.wall_ns = moment.wall_ns;
	event_sorter_add(agenda->waiting, event_clone(&event));
}

static void pack_text(struct buffer *out, const char *text)
{
	buffer_add(out, text, strlen(text) + 1);
}

static void pack_cell(struct agenda *agenda, const struct table_column *column, double value)
{
	buffer_add(&agenda->packed, &value, sizeof(value));
	pack_text(&agenda->packed, column->collector->name);
	pack_text(&agenda->packed, column->instance);
	pack_text(&agenda->packed, column->name);
	pack_text(&agenda->packed, column->unit);
	pack_text(&agenda->packed, column->path);
	agenda->packed_cells++;
}

static void pack_collector(struct agenda *agenda, struct present *present,
			   const struct table_cell *cells, size_t count)
{
	for (size_t i = 0; i < present->count; i++)
		present->columns[i]->user = NULL;
	for (size_t i = 0; i < count; i++) {
		cells[i].column->user = present;
		pack_cell(agenda, cells[i].column, cells[i].value);
	}
	for (size_t i = 0; i < present->count; i++)
		if (!present->columns[i]->user)
			pack_cell(agenda, present->columns[i], NAN);
	present->columns = xreallocarray(present->columns, count + 1, sizeof(*present->columns));
	for (present->count = 0; present->count < count; present->count++)
		present->columns[present->count] = cells[present->count].column;
}

static void take_row(void *context, const struct table_row *row)
{
	const struct table_sample *sample = row->samples, *end = sample + row->sample_count;
	struct agenda *agenda = context;
	struct event event = {.type = (enum event_type)STEP_ROW, .collector = NO_COLLECTOR};

	buffer_resize(&agenda->packed, 0);
	agenda->packed_cells = 0;
	pack_text(&agenda->packed, row->phase);
	pack_text(&agenda->packed, row->marks);
	for (int i = 0; i < agenda->collector_count; i++) {
		const struct table_collector *collector = table_collector(agenda->table, i);

		if (sample < end && sample->collector->index == i) {
			pack_collector(agenda, &agenda->collectors[i], sample->cells,
				       sample->cell_count);
			sample++;
		} else if (collector && row->barrier % max64(collector->every, 1) == 0) {
			pack_collector(agenda, &agenda->collectors[i], NULL, 0);
		}
	}
	event.values[ROW_BARRIER] = row->barrier;
	event.values[ROW_ELAPSED] = row->elapsed_ns;
	event.values[ROW_SKEW] = row->skew_ns;
	event.values[ROW_CELLS] = agenda->packed_cells;
	event.data = agenda->packed.data;
	event.size = agenda->packed.size;
	add(agenda, event, agenda->instant);
}

static bool forget_column(void *context, struct table_column *column)
{
	(void)context;
	return !column->user;
}

struct agenda *agenda_new(step_visitor *visit, void *context)
{
	struct agenda *agenda = xcalloc(1, sizeof(*agenda));
	struct table_handlers handlers = {agenda, .row = take_row, .forget = forget_column};

	agenda->visit = visit;
	agenda->context = context;
	agenda->table = table_new(&handlers, false);
	agenda->waiting = event_sorter_new();
	agenda->horizon_ns = INT64_MAX;
	return agenda;
}

void agenda_free(struct agenda *agenda)
{
	for (int i = 0; i < agenda->collector_count; i++)
		free(agenda->collectors[i].columns);
	table_free(agenda->table);
	event_sorter_free(agenda->waiting);
	buffer_free(&agenda->packed);
	free(agenda->cells);
	free(agenda);
}

static const char *unpack_text(const char **at)
{
	const char *text = *at;

	*at += strlen(text) + 1;
	return text;
}

static void give_row(struct agenda *agenda, const struct event *event)
{
	struct step_row row = {event->values[ROW_BARRIER], event->values[ROW_ELAPSED],
			       event->values[ROW_SKEW], .count = (size_t)event->values[ROW_CELLS]};
	const char *at = event->data;

	row.phase = unpack_text(&at);
	row.marks = unpack_text(&at);
	row.cells = agenda->cells = xreallocarray(agenda->cells, row.count + 1, sizeof(*row.cells));
	for (struct step_cell *cell = row.cells; cell < row.cells + row.count; cell++) {
		memcpy(&cell->value, at, sizeof(cell->value));
		at += sizeof(cell->value);
		cell->collector = unpack_text(&at);
		cell->instance = unpack_text(&at);
		cell->column = unpack_text(&at);
		cell->unit = unpack_text(&at);
		cell->path = unpack_text(&at);
	}
	for (size_t i = 0; i < row.count; i++)
		agenda->visit(agenda->context,
			      &(struct step){STEP_CELL, event, &row, &row.cells[i]});
	agenda->visit(agenda->context, &(struct step){STEP_ROW, event, &row, NULL});
}

static void give_until(struct agenda *agenda, int64_t until_ns)
{
	while (event_sorter_bytes(agenda->waiting) > 0 &&
	       (event_sorter_earliest_ns(agenda->waiting) <= until_ns ||
		event_sorter_bytes(agenda->waiting) > AGENDA_BYTES_MAX)) {
		AUTO_FREE struct event *event = event_sorter_pop(agenda->waiting);

		agenda->given = moment_of(event);
		if ((int)event->type == STEP_ROW)
			give_row(agenda, event);
		else
			agenda->visit(agenda->context,
				      &(struct step){(int)event->type, event, NULL, NULL});
	}
}

/* The sample's own event comes a quiet gap later. Even a single write takes a moment. */
static void add_quiet(struct agenda *agenda, const struct event *event)
{
	const struct event_sample *sample = &event->sample;
	int64_t lag_ns = sample->align == ALIGN_WAKE ? sample->lag_ns : 0;
	int64_t last_ns = clamp64(sample->instant_ns, 0, NEVER) + clamp64(lag_ns, 0, NEVER / 4) +
			  clamp64(sample->length_ns, 0, NEVER / 4);

	last_ns = max64(last_ns, agenda->collectors[event->collector].write_ns) + US;
	add(agenda,
	    (struct event){.type = (enum event_type)STEP_QUIET, .collector = event->collector},
	    grid_moment(&agenda->grid, min64(last_ns, event->time_ns)));
}

static void note_collector(struct agenda *agenda, const struct event *event)
{
	agenda->collector_count = (int)max64(agenda->collector_count, event->collector + 1);
	if (event->type == EVENT_WRITE)
		agenda->collectors[event->collector].write_ns = min64(event->time_ns, NEVER);
	if (event->type == EVENT_SAMPLE && !agenda->grid.in_checkpoint)
		add_quiet(agenda, event);
}

/* Until a barrier has closed on the present grid, the next may be at any time. */
static void move_horizon(struct agenda *agenda, const struct event *event, bool has_barrier)
{
	if (event->type == EVENT_BARRIER && has_barrier)
		agenda->horizon_ns = agenda->instant.time_ns + agenda->grid.period_ns -
				     min64(agenda->grid.period_ns / 10, EARLY_NS);
	else if (event->type == EVENT_CHECKPOINT && agenda->grid.period_ns > 0)
		agenda->horizon_ns = min64(event->time_ns, NEVER) + 1;
	else if (event->type == EVENT_PERIOD ||
		 (event->type == EVENT_CLOCK && event->clock.step_ns && agenda->grid.period_ns > 0))
		agenda->horizon_ns = min64(agenda->horizon_ns, event->time_ns);
}

void agenda_feed(struct agenda *agenda, const struct event *event)
{
	struct event step = *event;
	bool has_barrier;

	grid_feed(&agenda->grid, event);
	has_barrier = grid_barrier_of(&agenda->grid, event, &agenda->instant) &&
		      agenda->instant.time_ns - agenda->grid.period_ns <= event->time_ns;
	if (!has_barrier)
		agenda->instant = moment_of(event);
	if (event->collector != NO_COLLECTOR)
		note_collector(agenda, event);
	table_feed(agenda->table, event);
	if (event->type >= EVENT_TYPES)
		step.type = (enum event_type)STEP_UNKNOWN;
	add(agenda, step, agenda->instant);
	move_horizon(agenda, event, has_barrier);
	if (event->type == EVENT_END)
		agenda_finish(agenda);
	else
		give_until(agenda, min64(max64(agenda->horizon_ns, 0) - 1, event->time_ns));
}

void agenda_finish(struct agenda *agenda)
{
	give_until(agenda, INT64_MAX);
}

const struct grid *agenda_grid(const struct agenda *agenda)
{
	return &agenda->grid;
}
