#include "control/sync/internal.h"

/* A late collector is let go at once if it can catch up within this many barriers. */
#define CATCH_UP_BARRIERS 3

/* A member's next sample, if it is left alone. */
struct forecast {
	int64_t earliest_ns; /* its first write */
	int64_t likely_ns;
	int64_t latest_ns;
	int64_t wake_ns; /* when its timer is due */
};

static int64_t next_tick_ns(const struct member *member, int64_t after_ns)
{
	int64_t cycle_ns = member->rhythm.cycle_ns;

	return member->tick_ns + (floor_div(after_ns - member->tick_ns, cycle_ns) + 1) * cycle_ns;
}

/* The tick after the one that the latest sample stood for, whether that was held or not. */
static int64_t coming_tick_ns(const struct member *member)
{
	bool ran_free = member->tick_ns == member->first_ns;

	return next_tick_ns(member, ran_free ? member->first_ns
					     : member->first_ns + member->rhythm.pause_ns / 2);
}

/* Some tools start their timer as a sample begins, and some as it ends: allow for both. */
static struct forecast forecast(const struct member *member)
{
	const struct rhythm *rhythm = &member->rhythm;
	int64_t from_first_ns = member->first_ns + rhythm->cycle_ns;
	int64_t from_last_ns = member->last_ns + rhythm->rest_ns;
	struct forecast next = {
		.earliest_ns = min64(member->first_ns + rhythm->shortest_ns,
				     member->last_ns + rhythm->shortest_rest_ns),
		.likely_ns = min64(from_first_ns, from_last_ns),
		.latest_ns = max64(from_first_ns, from_last_ns),
	};

	if (member->timer == TIMER_ABSOLUTE)
		next.earliest_ns = next.likely_ns = next.latest_ns = coming_tick_ns(member);
	if (member->timer == TIMER_COUNTDOWN)
		next.likely_ns = from_last_ns;
	next.wake_ns = rhythm->steady
			       ? next.latest_ns - member->lags.median_ns
			       : member->last_ns + rhythm->shortest_rest_ns - member->lags.least_ns;
	return next;
}

/* What would land on the barrier: the write, or the wake. */
static int64_t natural_instant_ns(const struct member *member, const struct forecast *next)
{
	return member->by_wake ? min64(next->wake_ns, next->likely_ns) : next->likely_ns;
}

/* A hold between its wake and its first write would put an old reading on the barrier. */
static int64_t unsafe_ns(const struct member *member, const struct forecast *next)
{
	if (member->timer == TIMER_COUNTDOWN)
		return member->last_ns +
		       (member->rhythm.gap_ns + member->rhythm.shortest_rest_ns) / 2;
	return next->earliest_ns -
	       (member->rhythm.steady ? member->lags.median_ns : member->lags.most_ns);
}

static int64_t hold_ns(const struct sync *sync, const struct member *member,
		       const struct forecast *next)
{
	const struct rhythm *rhythm = &member->rhythm;
	int64_t margin_ns = clamp64(rhythm->cycle_ns / 32, 4 * MS, 30 * MS) + crowd_ns(sync) +
			    rhythm->longest_ns - rhythm->shortest_ns + member->lags.most_ns / 2;

	/* A countdown does not show where its sleep ends, so it is held where the probe was. */
	if (member->timer == TIMER_COUNTDOWN || member->lags.count == 0)
		return sync->now_ns;
	return unsafe_ns(member, next) - margin_ns - member->caution_ns;
}

/* How late a sample may be and still count for a barrier, rather than wait for the next. */
static int64_t lateness_allowed_ns(const struct sync *sync, const struct member *member)
{
	const struct rhythm *rhythm = &member->rhythm;
	int64_t stride = stride_ns(sync, member);
	int64_t slack_ns = max64(stride - rhythm->cycle_ns, 0);

	/* Holding an earlier tick until just before this one would run two samples together. */
	if (member->timer == TIMER_ABSOLUTE)
		return min64(max64(rhythm->cycle_ns - rhythm->rest_ns, 0) + 3 * rhythm->pause_ns +
				     2 * member->lags.median_ns,
			     stride / 3);
	return min64(CATCH_UP_BARRIERS * slack_ns + member->setup.tolerance_ns, stride / 3);
}

int64_t plan_reachable(const struct sync *sync, const struct member *member)
{
	struct forecast next = forecast(member);
	int64_t instant_ns = natural_instant_ns(member, &next);

	while (instant_ns < sync->now_ns)
		instant_ns += member->rhythm.cycle_ns;
	if (!member->sampling && unsafe_ns(member, &next) - crowd_ns(sync) < sync->now_ns &&
	    next.likely_ns > sync->now_ns)
		instant_ns += member->rhythm.cycle_ns;
	return barrier_from(sync, instant_ns, member->setup.every);
}

int64_t plan_gap_ns(const struct sync *sync, const struct member *member)
{
	const struct rhythm *rhythm = &member->rhythm;

	if (member->setup.drive == DRIVE_POLL)
		return 0;
	if (rhythm->gap_ns == 0)
		return min64(stride_ns(sync, member) / 4, 250 * MS);
	if (member->setup.drive != DRIVE_HOLD)
		return min64(rhythm->gap_ns, (rhythm->pause_ns + stride_ns(sync, member)) / 2);
	if (member->timer != TIMER_ABSOLUTE)
		return rhythm->gap_ns;
	/* A held tick may be followed closely by the next, which must not pass for its tail. */
	return clamp64(
		(coming_tick_ns(member) - member->first_ns - (rhythm->cycle_ns - rhythm->rest_ns)) /
			2,
		rhythm->pause_ns * 3 / 2, rhythm->gap_ns);
}

static void boost_around(struct sync *sync, struct member *member, const struct forecast *next)
{
	if (sync->setup.watch_only)
		return;
	member->boost_ns =
		next->earliest_ns - min64(member->lags.median_ns, sync_boost_budget_ns(sync)) - MS;
	member->reboost_ns = NEVER;
}

static bool may_coast(const struct sync *sync, const struct member *member, int64_t barrier,
		      int64_t error_ns)
{
	if (!sync->ledger.locked || member->timer == TIMER_ABSOLUTE ||
	    abs64(error_ns) > stride_ns(sync, member) / 3)
		return false;
	if (sync->setup.resync_drift_ns)
		return abs64(error_ns) <= sync->setup.resync_drift_ns;
	return sync->setup.resync_every > 1 &&
	       barrier / member->setup.every % sync->setup.resync_every != 0;
}

/* Whether the sample after the coming one can still make the barrier, and is the one to take. */
static bool is_surplus(const struct sync *sync, const struct member *member, int64_t barrier,
		       int64_t instant_ns)
{
	int64_t at_ns = barrier_ns(sync, barrier);

	if (member->timer == TIMER_ABSOLUTE)
		return instant_ns + member->rhythm.cycle_ns <=
		       at_ns + lateness_allowed_ns(sync, member);
	return barrier < sync->first_barrier + member->setup.every && !sync->setup.max_delay_ns &&
	       instant_ns + member->rhythm.longest_ns + 2 * MS <= at_ns;
}

static void limit_delay(struct sync *sync, struct member *member, int64_t delay_ns)
{
	int64_t limit_ns = sync->setup.max_delay_ns;
	int64_t standing_ns = member->timer == TIMER_ABSOLUTE
				      ? delay_ns
				      : stride_ns(sync, member) - member->rhythm.cycle_ns;

	if (!limit_ns || delay_ns <= limit_ns)
		return;
	if (standing_ns >= limit_ns)
		emit_notice(sync, member, NOTICE_DELAY_TOO_SMALL, standing_ns, 0);
	member->plan.release_ns -= delay_ns - limit_ns;
	member->plan.on_time = false;
}

static void plan_hold(struct sync *sync, struct member *member)
{
	struct forecast next = forecast(member);
	int64_t instant_ns = natural_instant_ns(member, &next);
	int64_t barrier = max64(member->owed,
				barrier_from(sync, instant_ns - lateness_allowed_ns(sync, member),
					     member->setup.every));
	int64_t at_ns = barrier_ns(sync, barrier);

	if (barrier > sync->ledger.last || is_surplus(sync, member, barrier, instant_ns))
		return;
	member->coasting = may_coast(sync, member, barrier, instant_ns - at_ns);
	if (member->timer == TIMER_ABSOLUTE && instant_ns - at_ns > member->setup.tolerance_ns &&
	    member->rhythm.cycle_ns == stride_ns(sync, member))
		emit_notice(sync, member, NOTICE_OWN_SCHEDULE, instant_ns - at_ns, 0);
	if (member->coasting || at_ns <= min64(instant_ns, next.earliest_ns) ||
	    (member->timer == TIMER_COUNTDOWN &&
	     at_ns <= instant_ns + crowd_lead_ns(sync, member))) {
		boost_around(sync, member, &next);
		return;
	}
	member->plan = (struct plan){
		.step = STEP_PLANNED,
		.barrier = barrier,
		.hold_ns = hold_ns(sync, member, &next),
		.unsafe_ns = unsafe_ns(member, &next),
		.release_ns = at_ns - crowd_lead_ns(sync, member),
		.natural_ns = next.likely_ns,
		.on_time = true,
	};
	limit_delay(sync, member, at_ns - instant_ns);
	member->plan.delays =
		member->timer == TIMER_COUNTDOWN || member->plan.release_ns >= next.wake_ns;
	member->plan.hold_ns = min64(member->plan.hold_ns, member->plan.release_ns);
	member->boost_ns = member->plan.hold_ns;
}

/* For a poll, a kick or a gate, which samples whenever it is told to. */
static void plan_release(struct sync *sync, struct member *member)
{
	int64_t late_ns = stride_ns(sync, member) / 3;
	int64_t barrier =
		max64(member->owed,
		      barrier_from(sync, sync->now_ns + crowd_lead_ns(sync, member) - late_ns,
				   member->setup.every));

	if (barrier > sync->ledger.last)
		return;
	member->plan = (struct plan){
		.step = STEP_PLANNED,
		.barrier = barrier,
		.hold_ns = NEVER,
		.release_ns = barrier_ns(sync, barrier) - crowd_lead_ns(sync, member),
		.delays = true,
		.on_time = true,
	};
	member->boost_ns = member->plan.release_ns - 2 * MS - crowd_ns(sync);
}

void plan_probe(struct sync *sync, struct member *member)
{
	struct forecast next = forecast(member);
	int64_t delay_ns = member->rhythm.shortest_rest_ns / 5;

	if (member->stage == STAGE_CONFIRM) {
		boost_around(sync, member, &next);
		return;
	}
	delay_ns += member->rhythm.longest_ns - member->rhythm.cycle_ns;
	if (sync->setup.max_delay_ns)
		delay_ns = min64(delay_ns, sync->setup.max_delay_ns);
	/* Its lag is not known yet, so the only safe place for a hold is right after a sample. */
	member->plan = (struct plan){
		.step = STEP_PLANNED,
		.barrier = NO_BARRIER,
		.hold_ns = sync->now_ns,
		.unsafe_ns = member->last_ns +
			     (member->rhythm.gap_ns + member->rhythm.shortest_rest_ns) / 2,
		.release_ns = next.likely_ns + delay_ns,
		.natural_ns = member->last_ns + member->rhythm.rest_ns,
	};
	member->boost_ns = sync->now_ns;
}

void plan_next(struct sync *sync, struct member *member)
{
	member->plan.step = STEP_IDLE;
	member->coasting = false;
	if (sync->paused || sync->give_up_ns < NEVER || member->status == STATUS_DEAD ||
	    member->stage == STAGE_WATCH)
		return;
	if (member->stage != STAGE_READY)
		plan_probe(sync, member);
	else if (sync->state != SYNC_RUNNING)
		return;
	else if (member->setup.drive != DRIVE_HOLD)
		plan_release(sync, member);
	else if (!sync->setup.watch_only && !member->fresh)
		plan_hold(sync, member);
}
