#include "control/sync/internal.h"

/* A late collector is released at once if it can catch up within this many barriers. */
#define CATCH_UP_BARRIERS 3
/* A hold comes this long before the collector's timer, to allow for a late timing thread. */
#define HOLD_MARGIN_NS(cycle_ns) clamp64((cycle_ns) / 32, 4 * MS, 30 * MS)
/* The wake-up is known only as the write minus the lag, so a long lag needs a margin too. */
#define LAG_MARGIN_NS(lag_ns) ((lag_ns) / 2)
/*
 * The quiet gap until a rhythm is known: longer than most pauses in a sample, and well short of the
 * next sample.
 */
#define FIRST_GAP_NS(stride_ns) min64((stride_ns) / 4, 250 * MS)
/* What two ticks need between them, beyond a sample's length: a quiet gap, a hold and a wake. */
#define TICK_ROOM_NS(pause_ns, lag_ns) (3 * (pause_ns) + 2 * (lag_ns))
/* The boost of a collector that runs free begins this long before its wake, which varies. */
#define WAKE_MARGIN_NS MS
/* The probe's delay stands out from jitter, and leaves most of a fixed schedule's next rest. */
#define PROBE_DELAY_NS(rest_ns) ((rest_ns) / 5)

/* A countdown finishes its sleep after the release, which delays its live reads by this much. */
#define COUNTDOWN_MARGIN_NS (8 * MS)
/* The time needed to boost and hold a collector that is not due yet. */
#define LATE_HOLD_NS MS
/* A known tool has set its timer by this long after its launch, or just after its first output. */
#define START_UP_NS (50 * MS)
#define TIMER_SET_NS (2 * MS)

/* A collector's next sample, if it is left alone. */
struct forecast {
	int64_t earliest_ns; /* its first write */
	int64_t likely_ns;
	int64_t latest_ns;
	int64_t wake_ns; /* when its timer is due */
};

static int64_t next_tick_ns(const struct sync_collector *collector, int64_t after_ns)
{
	int64_t cycle_ns = collector->rhythm.cycle_ns;

	return collector->learning.tick_ns +
	       (floor_div(after_ns - collector->learning.tick_ns, cycle_ns) + 1) * cycle_ns;
}

/* The tick that follows the latest sample's tick, whether or not that sample was held. */
static int64_t coming_tick_ns(const struct sync_collector *collector)
{
	bool ran_free = collector->learning.tick_ns == collector->sampling.first_ns;

	return next_tick_ns(collector, ran_free ? collector->sampling.first_ns
						: collector->sampling.first_ns +
							  collector->rhythm.pause_ns / 2);
}

/* Some tools start their timer as a sample begins, and some as it ends: allow for both. */
static struct forecast forecast(const struct sync_collector *collector)
{
	const struct rhythm *rhythm = &collector->rhythm;
	int64_t from_first_ns = collector->sampling.first_ns + rhythm->cycle_ns;
	int64_t from_last_ns = collector->sampling.last_ns + rhythm->rest_ns;
	struct forecast next = {
		.earliest_ns = min64(collector->sampling.first_ns + rhythm->shortest_ns,
				     collector->sampling.last_ns + rhythm->shortest_rest_ns),
		.likely_ns = min64(from_first_ns, from_last_ns),
		.latest_ns = max64(from_first_ns, from_last_ns),
	};

	if (collector->learning.timer == TIMER_ABSOLUTE)
		next.earliest_ns = next.likely_ns = next.latest_ns = coming_tick_ns(collector);
	if (collector->learning.timer == TIMER_COUNTDOWN)
		next.likely_ns = from_last_ns;
	next.wake_ns = rhythm->steady ? next.latest_ns - collector->lags.median_ns
				      : collector->sampling.last_ns + rhythm->shortest_rest_ns -
						collector->lags.least_ns;
	return next;
}

static int64_t known_sleep_ns(const struct sync_collector *collector)
{
	return collector->learning.is_unconfirmed ? collector->first_sleep.length_ns
						  : collector->setup.nominal_ns;
}

/* A known tool's timer runs from its wake, or from its last write. */
static int64_t known_wake_ns(const struct sync_collector *collector)
{
	const struct sampling *sampling = &collector->sampling;
	int64_t from_ns = collector->setup.arms_timer_first ? sampling->woke_ns : sampling->last_ns;

	if (collector->setup.arms_timer_first && collector->lags.count == 0)
		from_ns = 0;
	return max64(from_ns, collector->process.launched_ns) + known_sleep_ns(collector);
}

/*
 * A collector that shares is held at the barrier even if it is late, so that it isn't reading while
 * its copies change.
 */
static int64_t known_hold_ns(const struct sync *sync, const struct sync_collector *collector,
			     int64_t release_ns)
{
	int64_t margin_ns = HOLD_MARGIN_NS(known_sleep_ns(collector));

	if (collector->learning.timer == TIMER_COUNTDOWN)
		margin_ns = min64(margin_ns, COUNTDOWN_MARGIN_NS);
	else
		margin_ns += collector->learning.caution_ns;
	return min64(known_wake_ns(collector) - margin_ns, release_ns - LATE_HOLD_NS) -
	       crowd_ns(sync);
}

/* Holds a known tool from just before its wake until the time that is aimed at. */
static void plan_known(struct sync *sync, struct sync_collector *collector, int64_t barrier,
		       int64_t aimed_ns)
{
	int64_t release_ns = aimed_ns - leads_get_ns(sync, collector);
	int64_t wake_ns = known_wake_ns(collector);

	step_change(collector, ON_PLANNED);
	collector->plan = (struct plan){
		.barrier = barrier,
		.hold_ns = known_hold_ns(sync, collector, release_ns),
		.unsafe_ns = wake_ns,
		.aimed_ns = aimed_ns,
		.release_ns = release_ns,
		.natural_ns =
			aims_at(collector, BASIS_SHARED) ? wake_ns : forecast(collector).likely_ns,
		.delays = release_ns >= wake_ns || collector->learning.timer == TIMER_COUNTDOWN,
		.on_time = true,
	};
	collector->boost.begin_ns = collector->plan.hold_ns;
}

/* When the collector's instant (its write, read or wake-up) would come if it were left alone. */
static int64_t natural_instant_ns(const struct sync_collector *collector,
				  const struct forecast *next)
{
	if (aims_at(collector, BASIS_SHARED))
		return known_wake_ns(collector);
	if (aims_at(collector, BASIS_RELEASE))
		return min64(next->wake_ns, next->likely_ns);
	return next->likely_ns - collector->lags.median_ns + aimed_lags(collector)->median_ns;
}

/* Halfway from the end of the quiet gap to the earliest next write, it is surely still asleep. */
static int64_t mid_rest_ns(const struct sync_collector *collector)
{
	return collector->sampling.last_ns +
	       (collector->rhythm.gap_ns + collector->rhythm.shortest_rest_ns) / 2;
}

/* A hold between its wake and its first write would put an old reading on the barrier. */
static int64_t unsafe_ns(const struct sync_collector *collector, const struct forecast *next)
{
	if (collector->learning.timer == TIMER_COUNTDOWN)
		return collector->learning.is_unconfirmed
			       ? collector->sampling.last_ns + collector->first_sleep.length_ns
			       : mid_rest_ns(collector);
	return next->earliest_ns -
	       (collector->rhythm.steady ? collector->lags.median_ns : collector->lags.most_ns);
}

static int64_t hold_ns(const struct sync *sync, const struct sync_collector *collector,
		       const struct forecast *next)
{
	const struct rhythm *rhythm = &collector->rhythm;
	int64_t margin_ns = HOLD_MARGIN_NS(rhythm->cycle_ns) + crowd_ns(sync) + rhythm->longest_ns -
			    rhythm->shortest_ns + LAG_MARGIN_NS(collector->lags.most_ns);

	/* A countdown does not show where its sleep ends, so it is held where the probe was. */
	if (collector->learning.timer == TIMER_COUNTDOWN || collector->lags.count == 0)
		return sync->now_ns;
	return unsafe_ns(collector, next) - margin_ns - collector->learning.caution_ns;
}

/* How late a sample may be and still count for its barrier, instead of waiting for the next. */
static int64_t lateness_allowed_ns(const struct sync *sync, const struct sync_collector *collector)
{
	const struct rhythm *rhythm = &collector->rhythm;
	int64_t stride = stride_ns(sync, collector);
	int64_t slack_ns = max64(stride - rhythm->cycle_ns, 0);

	/* Holding an earlier tick until just before this one would run two samples together. */
	if (collector->learning.timer == TIMER_ABSOLUTE)
		return min64(max64(rhythm->cycle_ns - rhythm->rest_ns, 0) +
				     TICK_ROOM_NS(rhythm->pause_ns, collector->lags.median_ns),
			     LATENESS_MAX_NS(stride));
	return min64(CATCH_UP_BARRIERS * slack_ns + collector->setup.tolerance_ns,
		     LATENESS_MAX_NS(stride));
}

int64_t plan_reachable(const struct sync *sync, const struct sync_collector *collector)
{
	struct forecast next = forecast(collector);
	int64_t instant_ns = natural_instant_ns(collector, &next);

	if (aims_at(collector, BASIS_SHARED) && instant_ns > sync->now_ns)
		return barrier_from(sync, instant_ns - lateness_allowed_ns(sync, collector),
				    collector->setup.every);
	while (instant_ns < sync->now_ns)
		instant_ns += collector->rhythm.cycle_ns;
	if (!collector->sampling.is_open &&
	    unsafe_ns(collector, &next) - crowd_ns(sync) < sync->now_ns &&
	    next.likely_ns > sync->now_ns)
		instant_ns += collector->rhythm.cycle_ns;
	return barrier_from(sync, instant_ns, collector->setup.every);
}

int64_t plan_midway_ns(const struct sync *sync, const struct sync_collector *collector)
{
	int64_t rest_ns = has_own_timer(collector) ? collector->rhythm.shortest_rest_ns
						   : stride_ns(sync, collector);

	return (collector->rhythm.pause_ns + rest_ns) / 2;
}

int64_t plan_gap_ns(const struct sync *sync, const struct sync_collector *collector)
{
	const struct rhythm *rhythm = &collector->rhythm;

	if (ends_by_exiting(collector))
		return 0;
	if (rhythm->gap_ns == 0 && sync->state == SYNC_LEARNING && collector->process.fresh &&
	    !has_own_timer(collector) && !collector->setup.is_unknown)
		return min64(BANNER_GAP_NS, FIRST_GAP_NS(stride_ns(sync, collector)));
	if (rhythm->gap_ns == 0)
		return FIRST_GAP_NS(stride_ns(sync, collector));
	if (!has_own_timer(collector))
		return min64(rhythm->gap_ns, plan_midway_ns(sync, collector));
	if (collector->learning.timer != TIMER_ABSOLUTE)
		return rhythm->gap_ns;
	/*
	 * A held tick may be followed closely by the next, which must not be taken for the same
	 * sample.
	 */
	return clamp64((coming_tick_ns(collector) - collector->sampling.first_ns -
			(rhythm->cycle_ns - rhythm->rest_ns)) /
			       2,
		       GAP_LEAST_NS(rhythm->pause_ns), rhythm->gap_ns);
}

static void boost_around(struct sync *sync, struct sync_collector *collector,
			 const struct forecast *next)
{
	if (sync->setup.watch_only)
		return;
	collector->boost.begin_ns = next->earliest_ns -
				    min64(collector->lags.median_ns, sync_boost_budget_ns(sync)) -
				    WAKE_MARGIN_NS;
	collector->boost.again_ns = NEVER;
}

static bool may_coast(const struct sync *sync, const struct sync_collector *collector,
		      int64_t barrier, int64_t error_ns)
{
	if (!sync->barriers.locked || collector->learning.timer == TIMER_ABSOLUTE ||
	    abs64(error_ns) > LATENESS_MAX_NS(stride_ns(sync, collector)))
		return false;
	if (sync->setup.resync_drift_ns)
		return abs64(error_ns) <= sync->setup.resync_drift_ns;
	return sync->setup.resync_every > 1 &&
	       barrier / collector->setup.every % sync->setup.resync_every != 0;
}

/* Whether the coming sample is an extra, because the one after it can still make the barrier. */
static bool is_surplus(const struct sync *sync, const struct sync_collector *collector,
		       int64_t barrier, int64_t instant_ns)
{
	int64_t at_ns = barrier_ns(sync, barrier);

	if (collector->learning.timer == TIMER_ABSOLUTE)
		return instant_ns + collector->rhythm.cycle_ns <=
		       at_ns + lateness_allowed_ns(sync, collector);
	return barrier < sync->first_barrier + collector->setup.every &&
	       !sync->setup.max_delay_ns &&
	       instant_ns + collector->rhythm.longest_ns + BOOST_AHEAD_NS <= at_ns;
}

static void limit_delay(struct sync *sync, struct sync_collector *collector, int64_t delay_ns)
{
	int64_t limit_ns = sync->setup.max_delay_ns;
	int64_t standing_ns = collector->learning.timer == TIMER_ABSOLUTE
				      ? delay_ns
				      : stride_ns(sync, collector) - collector->rhythm.cycle_ns;

	if (!limit_ns || delay_ns <= limit_ns)
		return;
	if (standing_ns >= limit_ns)
		emit_notice(sync, collector, NOTICE_DELAY_TOO_SMALL, standing_ns, 0);
	collector->plan.release_ns -= delay_ns - limit_ns;
	collector->plan.on_time = false;
}

static void plan_shared(struct sync *sync, struct sync_collector *collector)
{
	int64_t wake_ns = known_wake_ns(collector);
	int64_t stride = stride_ns(sync, collector);
	int64_t late_ns = lateness_allowed_ns(sync, collector) +
			  (collector->learning.timer == TIMER_COUNTDOWN ? COUNTDOWN_MARGIN_NS : 0);
	int64_t barrier = max64(
		collector->judging.owed,
		barrier_from(sync, max64(wake_ns - late_ns, sync->now_ns), collector->setup.every));

	/* Long before the first barrier, leave the collector alone. */
	if (barrier <= sync->barriers.last && barrier_ns(sync, barrier) - wake_ns < 2 * stride)
		plan_known(sync, collector, barrier, barrier_ns(sync, barrier));
}

static void plan_hold(struct sync *sync, struct sync_collector *collector)
{
	struct forecast next = forecast(collector);
	int64_t instant_ns = natural_instant_ns(collector, &next);
	int64_t barrier =
		max64(collector->judging.owed,
		      barrier_from(sync, instant_ns - lateness_allowed_ns(sync, collector),
				   collector->setup.every));
	int64_t at_ns = barrier_ns(sync, barrier);

	if (barrier > sync->barriers.last || is_surplus(sync, collector, barrier, instant_ns))
		return;
	collector->plan.coasting = may_coast(sync, collector, barrier, instant_ns - at_ns);
	if (collector->learning.timer == TIMER_ABSOLUTE &&
	    instant_ns - at_ns > collector->setup.tolerance_ns &&
	    collector->rhythm.cycle_ns == stride_ns(sync, collector))
		emit_notice(sync, collector, NOTICE_OWN_SCHEDULE, instant_ns - at_ns, 0);
	if (collector->plan.coasting || at_ns <= min64(instant_ns, next.earliest_ns) ||
	    (collector->learning.timer == TIMER_COUNTDOWN &&
	     at_ns <= instant_ns + leads_get_ns(sync, collector))) {
		boost_around(sync, collector, &next);
		return;
	}
	step_change(collector, ON_PLANNED);
	collector->plan = (struct plan){
		.barrier = barrier,
		.hold_ns = hold_ns(sync, collector, &next),
		.unsafe_ns = unsafe_ns(collector, &next),
		.aimed_ns = at_ns,
		.release_ns = at_ns - leads_get_ns(sync, collector),
		.natural_ns = next.likely_ns,
		.on_time = true,
	};
	limit_delay(sync, collector, at_ns - instant_ns);
	collector->plan.delays = collector->learning.timer == TIMER_COUNTDOWN ||
				 collector->plan.release_ns >= next.wake_ns;
	collector->plan.hold_ns = min64(collector->plan.hold_ns, collector->plan.release_ns);
	collector->boost.begin_ns = collector->plan.hold_ns;
}

static void plan_release_at(struct sync *sync, struct sync_collector *collector, int64_t barrier,
			    int64_t aimed_ns)
{
	step_change(collector, ON_PLANNED);
	collector->plan = (struct plan){
		.barrier = barrier,
		.hold_ns = NEVER,
		.aimed_ns = aimed_ns,
		.release_ns = aimed_ns - leads_get_ns(sync, collector),
		.delays = true,
		.on_time = true,
	};
	collector->boost.begin_ns = collector->plan.release_ns - BOOST_AHEAD_NS - crowd_ns(sync);
}

/* For a poll, a kick or a gate, which samples whenever it is told to. */
static void plan_release(struct sync *sync, struct sync_collector *collector)
{
	int64_t late_ns = LATENESS_MAX_NS(stride_ns(sync, collector));
	int64_t barrier =
		max64(collector->judging.owed,
		      barrier_from(sync, sync->now_ns + leads_get_ns(sync, collector) - late_ns,
				   collector->setup.every));

	if (barrier <= last_barrier_of(sync, collector))
		plan_release_at(sync, collector, barrier, barrier_ns(sync, barrier));
}

static void plan_probe(struct sync *sync, struct sync_collector *collector)
{
	struct forecast next = forecast(collector);
	int64_t delay_ns = PROBE_DELAY_NS(collector->rhythm.shortest_rest_ns);

	if (collector->stage == STAGE_CONFIRM) {
		boost_around(sync, collector, &next);
		return;
	}
	delay_ns += collector->rhythm.longest_ns - collector->rhythm.cycle_ns;
	if (sync->setup.max_delay_ns)
		delay_ns = min64(delay_ns, sync->setup.max_delay_ns);
	/* Its lag is not known yet, so the only safe place for a hold is right after a sample. */
	step_change(collector, ON_PLANNED);
	collector->plan = (struct plan){
		.barrier = NO_BARRIER,
		.hold_ns = sync->now_ns,
		.unsafe_ns = mid_rest_ns(collector),
		.release_ns = next.likely_ns + delay_ns,
		.natural_ns = collector->sampling.last_ns + collector->rhythm.rest_ns,
	};
	collector->boost.begin_ns = sync->now_ns;
}

/* A probe on the first barrier that it can reach, of the period that the run is likely to have. */
static void plan_presumed(struct sync *sync, struct sync_collector *collector)
{
	int64_t period_ns = sync->period_ns ?: start_likely_period_ns(sync);
	int64_t origin_ns = sync->setup.offset_ns - sync->wall_offset_ns;
	int64_t stride = period_ns * collector->setup.every;
	int64_t latest_ns = known_wake_ns(collector);

	if (sync->setup.has_short_rows) {
		sync->barriers.start_ns = sync->barriers.start_ns ?: sync->now_ns;
		if (!collector->plan.released_ns)
			plan_release_at(sync, collector, NO_BARRIER, sync->now_ns);
		return;
	}
	if (!has_own_timer(collector)) {
		latest_ns = sync->now_ns + BOOST_AHEAD_NS + crowd_ns(sync) +
			    leads_get_ns(sync, collector);
		plan_release_at(sync, collector, NO_BARRIER,
				latest_ns + floor_mod(origin_ns - latest_ns, stride));
		return;
	}
	if (collector->lags.count == 0)
		latest_ns = max64(collector->process.launched_ns + START_UP_NS,
				  collector->sampling.last_ns + TIMER_SET_NS) +
			    collector->setup.nominal_ns;
	else if (aims_at(collector, BASIS_SHARED))
		latest_ns -= COUNTDOWN_MARGIN_NS;
	latest_ns = max64(latest_ns, sync->now_ns);
	plan_known(sync, collector, NO_BARRIER,
		   latest_ns + floor_mod(origin_ns - latest_ns, stride));
}

void plan_next(struct sync *sync, struct sync_collector *collector)
{
	step_change(collector, ON_PLAN_OVER);
	collector->plan.coasting = false;
	spot_end(sync, collector);
	if (sync->paused || sync->give_up_ns < NEVER || collector->status == STATUS_DEAD ||
	    collector->stage == STAGE_WATCH || is_passive(collector))
		return;
	if (presume_goes_on(sync, collector))
		plan_presumed(sync, collector);
	else if (collector->stage != STAGE_READY)
		plan_probe(sync, collector);
	else if (sync->state != SYNC_RUNNING || !start_join(sync, collector))
		return;
	else if (!has_own_timer(collector))
		plan_release(sync, collector);
	else if (aims_at(collector, BASIS_SHARED) && !collector->process.fresh)
		plan_shared(sync, collector);
	else if (!sync->setup.watch_only && !collector->process.fresh)
		plan_hold(sync, collector);
	if (collector->step == STEP_PLANNED)
		spot_plan(sync, collector);
}
