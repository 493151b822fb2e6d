/* One collector's samples, from its events to its part of each row. For the table's own use. */
#pragma once

#include "table/columns.h"

/* Samples that wait for their barrier's event, which a slow poll holds up. */
#define TRACK_WAITING_MAX 4096

struct track;

struct track *track_new(int index, bool raw);
void track_free(struct track *track);
/* Its name is NULL until it has been declared. */
const struct table_collector *track_collector(const struct track *track);
/* Takes the collector's own events, and each EVENT_CHECKPOINT. */
void track_feed(struct track *track, const struct event *event, bool in_checkpoint);
/* Takes out its sample for a barrier, and adds its cells. Returns false if it has none. */
bool track_take(struct track *track, const struct event_barrier *barrier,
		struct table_sample *sample, struct cells *cells);
/* The barrier of the sample that was last taken, on CLOCK_MONOTONIC; or NO_TIME. */
int64_t track_barrier_time(const struct track *track);
/* Call between rows. */
void track_sweep(struct track *track, const struct table_handlers *handlers);
void track_finish(struct track *track);
void track_troubles(const struct track *track, struct strings *sentences);
