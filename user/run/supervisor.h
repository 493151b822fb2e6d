/* The main thread's part in a run: signals, the workload, and what the user sees. */
#pragma once

#include "config/config.h"
#include "control/collector/edges.h"
#include "control/timing/timing.h"
#include "profile/profile.h"
#include "record/cutter.h"
#include "record/outlets.h"
#include "run/first_values.h"
#include "run/progress.h"
#include "run/relay.h"
#include "run/workload.h"
#include "tasks/follow.h"

struct supervisor {
	const struct config *config;
	struct collectors *collectors;
	struct timing *timing; /* NULL once its thread has ended */
	struct cutter *cutter; /* if the timing thread outlasts the run; or NULL */
	struct workload *workload;
	struct relay *relay;
	struct outlets *outlets;
	struct progress *progress;
	struct event_queue *input;
	struct first_values *first_values;
	struct event_queue *recorded; /* from the recorder */
	struct milestones *milestones;
	struct profile *profile; /* or NULL */
	struct tasks *tasks;     /* or NULL */
	struct owned owned;
	struct edges edges;
	bool has_short_rows;
	bool spares_workload; /* as in struct recorder_setup */
	int signals;          /* a signalfd */

	int ended_by;     /* the signal that asked for the end, or 0 */
	bool owes_sigint; /* Ctrl-C came while no workload ran that could take it */
	bool failed;
	int64_t workload_due_ns;
};

/* Returns once the timing thread has ended, or the cutter has ended the measured part. */
void supervisor_run(struct supervisor *supervisor);
/* Once the timing thread has ended: whether the collectors ended before the measured part did. */
bool supervisor_is_cut_short(const struct supervisor *supervisor);
/* Waits for a workload that has outlasted the measuring, and ends it if -n or -d has run out. */
void supervisor_end_workload(struct supervisor *supervisor);
/* At the very end: whether lockstep must die of SIGINT, as the command would have by itself. */
bool supervisor_owes_sigint(struct supervisor *supervisor);
/* Shows what the recorder has passed on so far. */
void supervisor_take_recorded(struct supervisor *supervisor);
/* Ends the following and the sampling. `wall_ns` is the workload's, or 0. */
void supervisor_end_tasks(struct supervisor *supervisor, int64_t wall_ns);
