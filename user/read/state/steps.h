/*
 * A stream as the steps that change the state, in the order in which things happened. A sample, a
 * miss, a row and a barrier are known only some time after their barrier, but belong at its
 * instant. So they are moved there, and whatever follows a barrier waits until that barrier is
 * closed.
 */
#pragma once

#include "read/index/grid.h"

/* Past this, events stop waiting, and a barrier that is still open gets a later time. */
#define STEP_QUEUE_BYTES_MAX (32 << 20)

/* A step's type is an enum event_type, or one of these. */
enum step_type {
	STEP_UNKNOWN = EVENT_TYPES,
	STEP_QUIET, /* a sample's last write */
	STEP_CELL,
	STEP_ROW,
	STEP_TYPES,
};

struct step_cell {
	const char *collector;
	const char *instance;
	const char *column;
	const char *unit;
	const char *path; /* as in the wide table */
	double value;     /* NAN also for a column that the collector's previous row had */
};

struct step_row {
	int64_t barrier;
	int64_t elapsed_ns;
	int64_t skew_ns;
	const char *phase;
	const char *marks;
	struct step_cell *cells;
	size_t count;
};

struct step {
	int type;
	const struct event *event;    /* with the step's time */
	const struct step_row *row;   /* for STEP_ROW and STEP_CELL */
	const struct step_cell *cell; /* for STEP_CELL */
};

/* Whether it ends a checkpoint. The state is whole only from there: a checkpoint is not a history.
 */
bool step_ends_past(const struct step *step);

typedef void step_visitor(void *context, const struct step *step);

struct step_queue;

struct step_queue *step_queue_new(step_visitor *visit, void *context);
void step_queue_free(struct step_queue *queue);
/* Takes every event, in order, and gives the steps that need wait no longer. */
void step_queue_feed(struct step_queue *queue, const struct event *event);
/* Gives the rest. EVENT_END does it too. */
void step_queue_finish(struct step_queue *queue);
const struct grid *step_queue_grid(const struct step_queue *queue);
