#include "control/sync/internal.h"

/* A lag may vary by half as much again as the cycle did, since only a few cycles were seen. */
#define LAG_SPREAD_NS(cycle_spread_ns) ((cycle_spread_ns)*3 / 2 + MS)
/* A lag under this is a tool's ordinary wake and read, whatever the tolerance. */
#define WORK_LEAST_NS MS
/* In a crowd it may wait for every other collector to wake, and then for each to finish. */
#define CPU_WAIT_NS(crowd_ns) (2 * (crowd_ns))
/* A poll that is this many times slower is waiting for something else, such as a BMC. */
#define SLOW_POLL_FACTOR 10
/* A countdown can be disproved only by its first few lags, after holds long enough to show it. */
#define COUNTDOWN_PROVEN_LAGS 4
#define TELLING_HOLD_NS MS
#define MOST_OF_NS(held_ns) ((held_ns)*3 / 4)

/*
 * The longest lag that the collector's own work can explain. A longer one means that its sleep
 * grew.
 */
static int64_t credible_lag_ns(const struct sync *sync, const struct sync_collector *collector)
{
	const struct rhythm *rhythm = &collector->rhythm;

	if (!has_own_timer(collector) || collector->lags.count == 0)
		return NEVER;
	return collector->lags.median_ns + LAG_SPREAD_NS(rhythm->longest_ns - rhythm->shortest_ns) +
	       collector->learning.caution_ns + collector->setup.tolerance_ns + crowd_ns(sync);
}

/* Whether its own work makes a lag too uneven for the tolerance, or is likely to. */
static bool is_uneven(const struct sync *sync, const struct sync_collector *collector,
		      const struct lags *lags)
{
	/*
	 * Waiting for a CPU doesn't count: aligning the release instead would only hide that delay.
	 */
	int64_t work_ns =
		max64(collector->setup.tolerance_ns, WORK_LEAST_NS) + CPU_WAIT_NS(crowd_ns(sync));

	if (collector->setup.align != ALIGN_AUTO || collector->learning.timer == TIMER_COUNTDOWN)
		return false;
	return (ends_by_exiting(collector) && lags->least_ns > SLOW_POLL_FACTOR * work_ns) ||
	       (lags->least_ns > work_ns &&
		lags_vary(lags, collector->setup.tolerance_ns + crowd_ns(sync)));
}

static void consider_wake(struct sync *sync, struct sync_collector *collector)
{
	const struct lags *lags = &collector->lags;

	if (!aims_at(collector, BASIS_WRITE) || !is_uneven(sync, collector, lags))
		return;
	collector->reading.aim = BASIS_RELEASE;
	emit_notice(sync, collector, NOTICE_WAKE_ALIGNED, lags->most_ns - lags->least_ns,
		    lags->median_ns);
}

/*
 * Whether the timer kept running during the hold, so that the sample came that much earlier than a
 * countdown's.
 */
static bool timer_ran_on(const struct sync_collector *collector, int64_t lag_ns)
{
	int64_t held_ns = min64(collector->plan.released_ns - collector->plan.hold_ns,
				collector->plan.asleep_ns);

	return collector->rhythm.steady && collector->lags.count < COUNTDOWN_PROVEN_LAGS &&
	       held_ns > TELLING_HOLD_NS && -lag_ns > MOST_OF_NS(held_ns);
}

void relearn_from_release(struct sync *sync, struct sync_collector *collector, int64_t time_ns)
{
	struct event_sample *sample = &collector->sampling.sample;
	const struct plan *plan = &collector->plan;
	int64_t lag_ns = time_ns - plan->released_ns - plan->asleep_ns;
	int64_t credible_ns = credible_lag_ns(sync, collector);
	bool repeats =
		abs64(lag_ns - collector->learning.last_lag_ns) <= collector->setup.tolerance_ns;

	sample->lag_ns = time_ns - plan->released_ns;
	if (collector->learning.timer == TIMER_COUNTDOWN && timer_ran_on(collector, lag_ns)) {
		learn_no_countdown(sync, collector);
		return;
	}
	if (aims_at(collector, BASIS_RELEASE) && plan->delays)
		sample->instant_ns = time_ns - (repeats ? lag_ns : min64(lag_ns, credible_ns));
	collector->learning.last_lag_ns = lag_ns;
	if (plan->delays && (lag_ns <= credible_ns || repeats)) {
		lags_add(&collector->lags, lag_ns);
		collector->reading.lag_counts = true;
		consider_wake(sync, collector);
	}
}

void relearn_from_reading(struct sync *sync, struct sync_collector *collector, int64_t time_ns)
{
	struct reading *reading = &collector->reading;

	lags_add(&reading->lags, time_ns - collector->plan.released_ns - collector->plan.asleep_ns);
	sync->leads_are_stale = true;
	if (reading->is_loose || !is_uneven(sync, collector, &reading->lags))
		return;
	reading->is_loose = true;
	emit_notice(sync, collector, NOTICE_UNEVEN_READING,
		    reading->lags.most_ns - reading->lags.least_ns, reading->lags.median_ns);
}

/*
 * A sample that came before its hold: hold twice as early from now on, or follow the schedule's
 * move.
 */
void relearn_from_free_sample(struct sync *sync, struct sync_collector *collector, int64_t time_ns)
{
	struct rhythm *rhythm = &collector->rhythm;
	bool escaped = collector->step == STEP_PLANNED || collector->step == STEP_HELD;

	/* It may keep a schedule after all, which only a probe and the sample after it can show. */
	if (escaped && collector->learning.is_unconfirmed) {
		presume_give_up(sync, collector);
		return;
	}
	if (escaped && !collector->process.fresh)
		collector->learning.caution_ns = min64(max64(2 * collector->learning.caution_ns,
							     collector->plan.unsafe_ns - time_ns),
						       rhythm->cycle_ns);
	collector->learning.tick_ns = time_ns;
}
