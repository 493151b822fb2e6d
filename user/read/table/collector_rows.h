/* One collector's samples, from its events to its part of each row. For the table's own use. */
#pragma once

#include "read/table/readings.h"

struct collector_rows;

/* The facts are only lent. */
struct collector_rows *collector_rows_new(int index, const struct run_facts *facts);
void collector_rows_free(struct collector_rows *rows);
/* Its name is NULL until it has been declared. */
const struct table_collector *collector_rows_collector(const struct collector_rows *rows);
/* Takes the collector's own events, and each EVENT_CHECKPOINT. */
void collector_rows_feed(struct collector_rows *rows, const struct event *event,
			 bool in_checkpoint);
/* Takes out its sample for a barrier, and adds its cells. Returns false if it has none. */
bool collector_rows_take(struct collector_rows *rows, const struct event_barrier *barrier,
			 struct table_sample *sample, struct cells *cells);
/* The barrier of the sample that was last taken, on CLOCK_MONOTONIC; or NO_TIME. */
int64_t collector_rows_barrier_time(const struct collector_rows *rows);
/* Call between rows. */
void collector_rows_sweep(struct collector_rows *rows, const struct table_handlers *handlers);
void collector_rows_finish(struct collector_rows *rows);
void collector_rows_warnings(const struct collector_rows *rows, struct strings *sentences);
void collector_rows_limit_warnings(const struct collector_rows *rows, struct strings *sentences);
