#include "control/sync/internal.h"

/* A sample this short ends before the timing thread could notice it and lower its priority. */
#define BRIEF_SAMPLE_NS (40 * US)
/* How soon a hold is tried again on a collector that was not asleep. */
#define HOLD_RETRY_NS MS
/*
 * Without a release to time it from, a boost gets one budget to reach the sample and one to take
 * it.
 */
#define BOOST_LENGTH_NS(budget_ns) (2 * (budget_ns))
/* A released collector has nearly always written by this time. A slower one is not waited for. */
#define WRITE_EXPECTED_NS(lag_ns) ((lag_ns)*3 / 2 + 100 * US)
#define WRITE_WAIT_MAX_NS MS
/* So that at the shortest periods, a timer's own delay does not make a release too late. */
#define RELEASE_SLACK_NS MS

static int64_t step_due_ns(const struct sync_collector *collector)
{
	const struct plan *plan = &collector->plan;

	if (collector->step == STEP_HELD)
		return plan->release_ns;
	if (collector->step != STEP_PLANNED ||
	    (collector->setup.drive->must_park && !collector->process.parked))
		return NEVER;
	return has_own_timer(collector) ? plan->hold_ns : plan->release_ns;
}

int64_t orders_due_ns(const struct sync_collector *collector)
{
	return min64(step_due_ns(collector),
		     min64(collector->boost.begin_ns, collector->boost.end_ns));
}

static void boost(struct sync *sync, struct sync_collector *collector)
{
	int64_t budget_ns = sync_boost_budget_ns(sync);
	bool awaits_release = collector->step == STEP_PLANNED && !has_own_timer(collector);

	collector->boost.begin_ns = NEVER;
	emit_order(sync, collector, ORDER_PREPARE);
	collector->boost.is_on = emit_order(sync, collector, ORDER_BOOST) >= 0;
	if (!collector->boost.is_on)
		return;
	collector->boost.end_ns =
		max64(sync->now_ns, awaits_release ? collector->plan.release_ns : 0) +
		BOOST_LENGTH_NS(budget_ns);
	/* lockstep takes this collector's reading, so it can wait for those that take their own. */
	if (aims_at(collector, BASIS_SHARED))
		emit_order(sync, collector, ORDER_EASE);
}

static void unboost(struct sync *sync, struct sync_collector *collector)
{
	if (collector->boost.is_on)
		emit_order(sync, collector, ORDER_UNBOOST);
	collector->boost.is_on = false;
	collector->boost.end_ns = NEVER;
	collector->boost.begin_ns = min64(collector->boost.begin_ns, collector->boost.again_ns);
	collector->boost.again_ns = NEVER;
}

/*
 * A collector that is quiet only for lack of a CPU is still inside its sample. A boost soon reveals
 * that.
 */
static void hold(struct sync *sync, struct sync_collector *collector)
{
	struct plan *plan = &collector->plan;
	int64_t held_ns = -1;
	bool is_shared = aims_at(collector, BASIS_SHARED);

	if (collector->stage == STAGE_WATCH && !passive_is_ruled_out(collector)) {
		step_change(collector, ON_PLAN_OVER);
		return;
	}
	if (collector->stage == STAGE_WATCH)
		emit_order(sync, collector, ORDER_PREPARE);
	if (!plan->insist_ns)
		plan->insist_ns = min64(sync->now_ns + sync_boost_budget_ns(sync),
					(sync->now_ns + plan->unsafe_ns) / 2);
	if (sync->now_ns < plan->insist_ns) {
		held_ns = emit_order(sync, collector, ORDER_HOLD_IF_ASLEEP);
		if (held_ns < 0) {
			plan->hold_ns = min64(sync->now_ns + HOLD_RETRY_NS, plan->insist_ns);
			return;
		}
		if (!is_shared)
			collector->reading.coming = (struct reads){0};
	} else if (sync->now_ns < plan->unsafe_ns) {
		held_ns = emit_order(sync, collector, ORDER_HOLD);
	}
	step_change(collector, held_ns < 0 ? ON_PLAN_OVER : ON_HELD);
	if (held_ns < 0)
		return;
	plan->hold_ns = held_ns;
	if (collector->learning.timer == TIMER_COUNTDOWN) {
		plan->asleep_ns = plan->natural_ns - held_ns;
		plan->release_ns -= is_shared ? 0 : plan->asleep_ns;
	}
	/* A held collector uses no CPU, so its boost is bounded from the release. */
	collector->boost.end_ns = NEVER;
	emit_at(sync, collector, held_ns,
		(struct event){.type = EVENT_HOLD, .hold = {plan->barrier}});
}

static int64_t order_release(struct sync *sync, struct sync_collector *collector)
{
	const struct plan *plan = &collector->plan;
	int64_t released_ns = emit_order(sync, collector, ORDER_RELEASE);

	if (released_ns >= 0)
		emit_at(sync, collector, released_ns,
			(struct event){
				.type = EVENT_RELEASE,
				.release = {plan->barrier, collector->setup.drive->kind,
					    plan->barrier == NO_BARRIER ||
							    aims_at(collector, BASIS_SHARED)
						    ? 0
						    : barrier_ns(sync, plan->barrier) -
							      plan->release_ns},
			});
	return released_ns;
}

/* A boost does not last through a long lag: a second one is centred on the write. */
static void bound_boost(struct sync *sync, struct sync_collector *collector)
{
	int64_t budget_ns = sync_boost_budget_ns(sync);
	int64_t lag_ns = aims_at(collector, BASIS_RELEASE)
				 ? 0
				 : collector->plan.asleep_ns + aimed_lags(collector)->median_ns;

	if (!collector->boost.is_on)
		return;
	collector->boost.end_ns = collector->plan.released_ns + budget_ns;
	if (lag_ns <= BOOST_LENGTH_NS(budget_ns))
		collector->boost.end_ns += max64(lag_ns, 0);
	else
		collector->boost.again_ns = collector->plan.released_ns + lag_ns - budget_ns / 2;
}

/* A collector with a long sample must drop in priority at its instant, to let the next one run. */
static void expect_write(struct sync *sync, const struct sync_collector *collector)
{
	const struct sampling *sampling = &collector->sampling;
	bool is_brief = aims_at(collector, BASIS_SHARED) ||
			sampling->last_ns - (aims_at(collector, BASIS_READ) ? sampling->instant_ns
									    : sampling->first_ns) <
				BRIEF_SAMPLE_NS;
	int64_t *until_ns = is_brief ? &sync->brief_until_ns : &sync->attentive_until_ns;
	int64_t lag_ns = min64(WRITE_EXPECTED_NS(collector->lags.median_ns),
			       WRITE_WAIT_MAX_NS + crowd_ns(sync));

	*until_ns = max64(*until_ns, collector->plan.released_ns + lag_ns);
}

static void release(struct sync *sync, struct sync_collector *collector)
{
	struct plan *plan = &collector->plan;
	bool is_ready = !aims_at(collector, BASIS_SHARED) || share_serve(sync, collector);
	int64_t released_ns =
		is_ready || collector->step == STEP_HELD ? order_release(sync, collector) : -1;

	if (is_ready)
		collector->process.parked = false;
	if (!has_own_timer(collector) && !aims_at(collector, BASIS_SHARED))
		collector->reading.coming = (struct reads){0};
	plan->released_ns = released_ns < 0 ? sync->now_ns : released_ns;
	step_change(collector, released_ns < 0 ? ON_PLAN_OVER : ON_RELEASED);
	bound_boost(sync, collector);
	if (released_ns < 0 || plan->barrier == NO_BARRIER)
		return;
	barriers_note_hold(sync, plan->barrier);
	expect_write(sync, collector);
	share_meet(sync, collector);
	if (aims_at(collector, BASIS_RELEASE) && ends_by_exiting(collector))
		judge_release(sync, collector,
			      released_ns + plan->asleep_ns - barrier_ns(sync, plan->barrier));
}

void orders_act(struct sync *sync, struct sync_collector *collector)
{
	const struct plan *plan = &collector->plan;

	if (collector->boost.end_ns <= sync->now_ns)
		unboost(sync, collector);
	if (collector->boost.begin_ns <= sync->now_ns)
		boost(sync, collector);
	if (step_due_ns(collector) > sync->now_ns)
		return;
	if (collector->step == STEP_PLANNED && has_own_timer(collector))
		hold(sync, collector);
	else if (collector->step == STEP_PLANNED &&
		 sync->now_ns - plan->release_ns >
			 LATENESS_MAX_NS(stride_ns(sync, collector)) + RELEASE_SLACK_NS)
		plan_next(sync, collector);
	else
		release(sync, collector);
}

void orders_ease(struct sync *sync, struct sync_collector *collector)
{
	if (collector->step == STEP_HELD)
		order_release(sync, collector);
	collector->boost.begin_ns = NEVER;
	collector->boost.again_ns = NEVER;
	if (!collector->boost.is_on)
		return;
	collector->boost.end_ns =
		min64(collector->boost.end_ns, sync->now_ns + sync_boost_budget_ns(sync));
	if (!aims_at(collector, BASIS_SHARED))
		emit_order(sync, collector, ORDER_EASE);
}

void orders_cancel(struct sync *sync, struct sync_collector *collector)
{
	if (collector->step == STEP_HELD)
		order_release(sync, collector);
	step_change(collector, ON_CANCELLED);
	unboost(sync, collector);
	collector->boost.begin_ns = NEVER;
	spot_end(sync, collector);
}

void orders_distrust_gate(struct sync *sync, struct sync_collector *collector)
{
	if (collector->setup.fallback &&
	    passive_turn(sync, collector, PASSIVE_FITS_NO_GATE, collector->rhythm.longest_ns))
		return;
	/* Its release may be unrelated to its sample, so only its write can be trusted. */
	if (aims_at(collector, BASIS_RELEASE))
		collector->reading.aim = BASIS_WRITE;
	collector->setup.align = collector->setup.align == ALIGN_AUTO ? ALIGN_READ : ALIGN_WRITE;
	emit_notice(sync, collector, NOTICE_TWO_SLEEPS, 0, 0);
	if (sync->barriers.first_measured == NEVER)
		run_change(sync, SYNC_FAILED);
}
