/*
 * Reads the quick sources between barriers: when the workload starts and ends, and where a phase
 * does. What happened in between is then the difference of two readings.
 */
#pragma once

#include <pthread.h>

#include "control/collector/collectors.h"

/* Set the first three members, and leave the rest zeroed. */
struct edges {
	const struct collectors *collectors;
	struct event_queue *output;
	pthread_mutex_t lock;
	int64_t last_ns;
	int64_t paid_until_ns; /* by when the marks so far are within the rate */
};

/*
 * Both may be called from any thread but the timing thread, and return once the sources are read.
 * `at_ns` is the time of the event that the readings are for.
 */
void edges_read(struct edges *edges, enum edge_cause cause, int64_t at_ns);
/* Takes a struct edges. It reads nothing if the marks come too fast. */
void edges_read_for_mark(void *edges, int64_t at_ns);
