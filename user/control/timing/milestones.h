/*
 * What the main thread must learn from the timing thread. The events say the same, but they pass
 * through queues that may drop them.
 */
#pragma once

#include <stdatomic.h>
#include <sys/types.h>

#include "event/event.h"

struct milestones {
	int fd; /* an eventfd, signalled at a launch when measuring begins, and at a cut */
	_Atomic int64_t measuring_since_ns;     /* 0 until then */
	_Atomic pid_t launched[COLLECTORS_MAX]; /* 0 once the main thread has taken it */
	atomic_bool has_barrier;
	atomic_bool has_measured_sample;
	atomic_bool is_cut;         /* the measured part is over, and the timing thread goes on */
	atomic_bool all_have_ended; /* all collectors have ended, and so has the run */
};

/* Takes each event of the timing thread. It neither allocates nor waits. */
void milestones_note(struct milestones *milestones, const struct event *event);
