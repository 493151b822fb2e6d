/*
 * Judges a stream's barriers by what the stream holds of them, which may be less than the run saw:
 * a sample may be damaged, or have lost its output, and whole barriers may be absent.
 */
#pragma once

#include "event/context.h"

/* Barriers that a stream has no event for, since they were skipped in a pause, or lost. */
struct absent_barriers {
	int64_t end; /* the barrier that follows them */
	int64_t count;
	int64_t measured; /* how many of them, at the end, were in the measured part */
};

/* What an event shows. */
struct barrier_finding {
	bool is_damaged;  /* for a sample: it gives no values */
	bool is_complete; /* for a barrier: every collector that was due has a sound sample */
	struct absent_barriers absent; /* just before it */
};

struct completeness;

struct completeness *completeness_new(void);
void completeness_free(struct completeness *completeness);
/* Takes every event, in order, after the grid has. */
struct barrier_finding completeness_feed(struct completeness *completeness, const struct grid *grid,
					 const struct event *event);
