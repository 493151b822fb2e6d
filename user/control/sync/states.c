/* The state machines: a collector's learning, its plan and its status, and the run. */
#include <assert.h>

#include "control/sync/internal.h"

/* In the tables, for a cause that can't arise in that state. */
#define BUG (-1)

/* clang-format off */
static const int next_stages[][STAGES] = {
	/* from:               STAGE_WATCH  STAGE_PROBE    STAGE_CONFIRM STAGE_READY */
	[ON_LEARNING_BEGUN] = {STAGE_WATCH, STAGE_WATCH,   STAGE_WATCH,  STAGE_WATCH},
	[ON_RHYTHM_FOUND]   = {STAGE_PROBE, BUG,           BUG,          BUG},
	[ON_PROBE_READ]     = {BUG,         STAGE_CONFIRM, BUG,          BUG},
	[ON_LEARNING_DONE]  = {STAGE_READY, STAGE_READY,   STAGE_READY,  STAGE_READY},
};

static const int next_steps[][STEPS] = {
	/* from:          STEP_IDLE     STEP_PLANNED   STEP_HELD      STEP_RELEASED */
	[ON_PLANNED]   = {STEP_PLANNED, BUG,           BUG,           BUG},
	[ON_HELD]      = {BUG,          STEP_HELD,     BUG,           BUG},
	[ON_RELEASED]  = {BUG,          STEP_RELEASED, STEP_RELEASED, BUG},
	[ON_CANCELLED] = {STEP_IDLE,    STEP_IDLE,     STEP_IDLE,     STEP_RELEASED},
	[ON_PLAN_OVER] = {STEP_IDLE,    STEP_IDLE,     STEP_IDLE,     STEP_IDLE},
};
/* clang-format on */

void stage_change(struct sync_collector *collector, enum stage_cause cause)
{
	assert(next_stages[cause][collector->stage] != BUG);
	collector->stage = (enum stage)next_stages[cause][collector->stage];
}

void step_change(struct sync_collector *collector, enum step_cause cause)
{
	assert(next_steps[cause][collector->step] != BUG);
	collector->step = (enum step)next_steps[cause][collector->step];
}

/* Any status can follow any other. The start of the run and the leads both depend on it. */
void status_change(struct sync *sync, struct sync_collector *collector, enum status status)
{
	if (collector->status == status)
		return;
	collector->status = status;
	sync->learning_changed = sync->leads_are_stale = true;
	emit(sync, collector, (struct event){.type = EVENT_STATUS, .status = {status}});
}

/* A run only goes forward: it learns, then runs, and from either is done or has failed. */
void run_change(struct sync *sync, enum sync_state state)
{
	assert(state >= sync->state);
	if (sync->state == SYNC_RUNNING && sync->barriers.first_measured < NEVER)
		emit(sync, NULL,
		     (struct event){.type = EVENT_MEASURE,
				    .measure = {EDGE_END, sync->barriers.to_close - 1}});
	sync->state = state;
}
