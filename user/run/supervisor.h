/* The main thread's part in a run: signals, the workload, and what the user sees. */
#pragma once

#include "config/config.h"
#include "control/timing/timing.h"
#include "record/outlets.h"
#include "run/progress.h"
#include "run/workload.h"

struct supervisor {
	const struct config *config;
	struct collectors *collectors;
	struct timing *timing;
	struct workload *workload;
	struct outlets *outlets;
	struct progress *progress;
	struct event_queue *input;
	struct event_queue *recorded; /* from the recorder */
	int signals;                  /* a signalfd */

	int ended_by; /* the signal that asked for the end, or 0 */
	bool failed;
	bool has_measured;
	int64_t workload_due_ns;
};

/* Returns once the timing thread has ended. */
void supervisor_run(struct supervisor *supervisor);
/* Ends a workload that has outlasted the measuring, and waits for it. */
void supervisor_end_workload(struct supervisor *supervisor);
/* Shows what the recorder has passed on so far. */
void supervisor_take_recorded(struct supervisor *supervisor);
