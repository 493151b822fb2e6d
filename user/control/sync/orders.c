#include "control/sync/internal.h"

#define BRIEF_SAMPLE_NS (40 * US)

static int64_t step_due_ns(const struct member *member)
{
	const struct plan *plan = &member->plan;
	bool must_park = member->setup.drive == DRIVE_GATE || member->setup.drive == DRIVE_POLL;

	if (plan->step == STEP_HELD)
		return plan->release_ns;
	if (plan->step != STEP_PLANNED || (must_park && !member->parked))
		return NEVER;
	return member->setup.drive == DRIVE_HOLD ? plan->hold_ns : plan->release_ns;
}

int64_t drive_due_ns(const struct member *member)
{
	return min64(step_due_ns(member), min64(member->boost_ns, member->unboost_ns));
}

static void boost(struct sync *sync, struct member *member)
{
	int64_t budget_ns = sync_boost_budget_ns(sync);
	bool awaits_release =
		member->plan.step == STEP_PLANNED && member->setup.drive != DRIVE_HOLD;

	member->boost_ns = NEVER;
	member->boosted = emit_order(sync, member, ORDER_BOOST) >= 0;
	if (member->boosted)
		member->unboost_ns =
			max64(sync->now_ns, awaits_release ? member->plan.release_ns : 0) +
			2 * budget_ns;
}

static void unboost(struct sync *sync, struct member *member)
{
	if (member->boosted)
		emit_order(sync, member, ORDER_UNBOOST);
	member->boosted = false;
	member->unboost_ns = NEVER;
	member->boost_ns = min64(member->boost_ns, member->reboost_ns);
	member->reboost_ns = NEVER;
}

/* One that is quiet only for want of a CPU is still inside its sample. Boosted, it soon shows. */
static void hold(struct sync *sync, struct member *member)
{
	struct plan *plan = &member->plan;
	int64_t held_ns = -1;

	if (!plan->insist_ns)
		plan->insist_ns = min64(sync->now_ns + sync_boost_budget_ns(sync),
					(sync->now_ns + plan->unsafe_ns) / 2);
	if (sync->now_ns < plan->insist_ns) {
		held_ns = emit_order(sync, member, ORDER_HOLD_IF_ASLEEP);
		if (held_ns < 0) {
			plan->hold_ns = min64(sync->now_ns + MS, plan->insist_ns);
			return;
		}
	} else if (sync->now_ns < plan->unsafe_ns) {
		held_ns = emit_order(sync, member, ORDER_HOLD);
	}
	plan->step = held_ns < 0 ? STEP_IDLE : STEP_HELD;
	if (held_ns < 0)
		return;
	plan->hold_ns = held_ns;
	if (member->timer == TIMER_COUNTDOWN) {
		plan->asleep_ns = plan->natural_ns - held_ns;
		plan->release_ns -= plan->asleep_ns;
	}
	/* A held collector uses no CPU, so its boost is bounded from the release. */
	member->unboost_ns = NEVER;
	emit_at(sync, member, held_ns, (struct event){.type = EVENT_HOLD, .hold = {plan->barrier}});
}

static int64_t order_release(struct sync *sync, struct member *member)
{
	const struct plan *plan = &member->plan;
	int64_t released_ns = emit_order(sync, member, ORDER_RELEASE);

	if (released_ns >= 0)
		emit_at(sync, member, released_ns,
			(struct event){
				.type = EVENT_RELEASE,
				.release = {plan->barrier, member->setup.drive,
					    plan->barrier == NO_BARRIER
						    ? 0
						    : barrier_ns(sync, plan->barrier) -
							      plan->release_ns},
			});
	return released_ns;
}

static void bound_boost(struct sync *sync, struct member *member)
{
	int64_t budget_ns = sync_boost_budget_ns(sync);
	int64_t lag_ns = member->by_wake ? 0 : member->plan.asleep_ns + member->lags.median_ns;

	if (!member->boosted)
		return;
	member->unboost_ns = member->plan.released_ns + budget_ns;
	if (lag_ns <= 2 * budget_ns)
		member->unboost_ns += max64(lag_ns, 0);
	else
		member->reboost_ns = member->plan.released_ns + lag_ns - budget_ns / 2;
}

/* One that goes on writing for long has to be eased at its first write, to let the next one run. */
static void expect_write(struct sync *sync, const struct member *member)
{
	bool is_brief = member->sample.length_ns < BRIEF_SAMPLE_NS;
	int64_t *until_ns = is_brief ? &sync->brief_until_ns : &sync->attentive_until_ns;
	int64_t lag_ns = min64(member->lags.median_ns * 3 / 2 + 100 * US, MS + crowd_ns(sync));

	*until_ns = max64(*until_ns, member->plan.released_ns + lag_ns);
}

static void release(struct sync *sync, struct member *member)
{
	struct plan *plan = &member->plan;
	int64_t released_ns = order_release(sync, member);
	int64_t error_ns;

	member->parked = false;
	plan->released_ns = released_ns < 0 ? sync->now_ns : released_ns;
	plan->step = released_ns < 0 ? STEP_IDLE : STEP_RELEASED;
	bound_boost(sync, member);
	if (released_ns < 0 || plan->barrier == NO_BARRIER)
		return;
	ledger_note_hold(sync, plan->barrier);
	expect_write(sync, member);
	/* Its sample may take long to come, and the lock should not wait for it. */
	error_ns = released_ns + plan->asleep_ns - barrier_ns(sync, plan->barrier);
	if (member->by_wake && member->setup.drive == DRIVE_POLL) {
		bool good = abs64(error_ns) <= member->setup.tolerance_ns;

		member->last_error_ns = error_ns;
		ledger_judge(sync, member, plan->barrier,
			     member->status != STATUS_LIVE ? VERDICT_NONE
			     : good                        ? VERDICT_GOOD
							   : VERDICT_BAD);
	}
}

void drive_act(struct sync *sync, struct member *member)
{
	struct plan *plan = &member->plan;

	if (member->unboost_ns <= sync->now_ns)
		unboost(sync, member);
	if (member->boost_ns <= sync->now_ns)
		boost(sync, member);
	if (step_due_ns(member) > sync->now_ns)
		return;
	if (plan->step == STEP_PLANNED && member->setup.drive == DRIVE_HOLD)
		hold(sync, member);
	else if (plan->step == STEP_PLANNED &&
		 sync->now_ns - plan->release_ns > stride_ns(sync, member) / 3 + MS)
		plan_next(sync, member);
	else
		release(sync, member);
}

void drive_ease(struct sync *sync, struct member *member)
{
	if (member->plan.step == STEP_HELD)
		order_release(sync, member);
	member->boost_ns = NEVER;
	member->reboost_ns = NEVER;
	if (!member->boosted)
		return;
	member->unboost_ns = min64(member->unboost_ns, sync->now_ns + sync_boost_budget_ns(sync));
	emit_order(sync, member, ORDER_EASE);
}

void drive_cancel(struct sync *sync, struct member *member)
{
	if (member->plan.step == STEP_HELD)
		order_release(sync, member);
	if (member->plan.step != STEP_RELEASED)
		member->plan.step = STEP_IDLE;
	unboost(sync, member);
	member->boost_ns = NEVER;
}

void drive_distrust_gate(struct sync *sync, struct member *member)
{
	/* Its release may have nothing to do with its sample, so only its write can be believed. */
	member->by_wake = false;
	member->setup.align = ALIGN_WRITE;
	emit_notice(sync, member, NOTICE_TWO_SLEEPS, 0, 0);
	if (sync->ledger.first_measured == NEVER)
		ledger_end(sync, SYNC_FAILED);
}
