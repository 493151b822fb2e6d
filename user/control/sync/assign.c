#include "control/sync/internal.h"

/*
 * A sample over half a cycle early is further from the barrier than the next will be. The margin
 * keeps jitter from ruling out both.
 */
#define EARLINESS_MAX_NS(cycle_ns) ((cycle_ns) / 2 + (cycle_ns) / 16)

/*
 * The barrier for a sample that was not held for one: the nearest, unless a later sample will fit
 * it better.
 */
static int64_t nearest_barrier(const struct sync *sync, const struct sync_collector *collector,
			       int64_t instant_ns)
{
	const struct rhythm *rhythm = &collector->rhythm;
	int64_t barrier = barrier_from(sync, instant_ns - stride_ns(sync, collector) / 2,
				       collector->setup.every);
	int64_t early_ns = barrier_ns(sync, barrier) - instant_ns;

	if (!has_own_timer(collector) || early_ns > EARLINESS_MAX_NS(rhythm->cycle_ns))
		return NO_BARRIER;
	return barrier;
}

static int64_t choose_barrier(const struct sync *sync, const struct sync_collector *collector)
{
	const struct plan *plan = &collector->plan;
	int64_t barrier;

	/* If the collector is dead, somebody else wrote to its file. */
	if (sync->state != SYNC_RUNNING || collector->stage != STAGE_READY ||
	    collector->status == STATUS_DEAD || share_is_stale(collector))
		return NO_BARRIER;
	if (collector->step == STEP_RELEASED && plan->on_time &&
	    plan->barrier >= collector->judging.owed)
		return plan->barrier;
	/* What a tool writes as it starts is a banner, or averages since boot. */
	barrier = collector->process.fresh
			  ? NO_BARRIER
			  : nearest_barrier(sync, collector, collector->sampling.sample.instant_ns);
	return barrier >= collector->judging.owed && barriers_have_room(sync, barrier) ? barrier
										       : NO_BARRIER;
}

void assign_sample(struct sync *sync, struct sync_collector *collector, int64_t time_ns)
{
	struct event_sample *sample = &collector->sampling.sample;
	bool released = collector->step == STEP_RELEASED && time_ns >= collector->plan.released_ns;
	bool starting = collector->process.fresh || collector->stage != STAGE_READY ||
			sync->state != SYNC_RUNNING ||
			time_ns < barrier_ns(sync, sync->first_barrier);

	sample->align = aims_at(collector, BASIS_RELEASE) ? ALIGN_WAKE : ALIGN_WRITE;
	if (aims_at(collector, BASIS_RELEASE) && collector->learning.timer != TIMER_COUNTDOWN)
		sample->instant_ns = time_ns - collector->lags.median_ns;
	if (collector->stage == STAGE_READY && released)
		relearn_from_release(sync, collector, time_ns);
	else if (collector->stage == STAGE_READY && has_own_timer(collector))
		relearn_from_free_sample(sync, collector, time_ns);

	sample->barrier = choose_barrier(sync, collector);
	sample->role = starting ? ROLE_STARTUP : ROLE_EXTRA;
	if (sample->barrier == NO_BARRIER)
		return;
	if (sample->barrier > sync->barriers.last) {
		sample->barrier = NO_BARRIER;
		sample->role = ROLE_PARTING;
		return;
	}
	sample->role = ROLE_BARRIER;
	sample->error_ns = sample->instant_ns - barrier_ns(sync, sample->barrier);
}

bool assign_is_tail(const struct sync *sync, const struct sync_collector *collector,
		    int64_t time_ns)
{
	return collector->stage == STAGE_READY && !collector->process.fresh &&
	       collector->learning.timer != TIMER_ABSOLUTE && !ends_by_exiting(collector) &&
	       collector->sampling.sample.role == ROLE_BARRIER &&
	       collector->step != STEP_RELEASED &&
	       time_ns - collector->sampling.last_ns < plan_midway_ns(sync, collector);
}
