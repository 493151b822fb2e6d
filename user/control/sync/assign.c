#include "control/sync/assign.h"

/* The longest lag that the collector's own work can explain. More is a sleep that grew. */
static int64_t credible_lag_ns(const struct sync *sync, const struct member *member)
{
	const struct rhythm *rhythm = &member->rhythm;

	if (member->setup.drive != DRIVE_HOLD || member->lags.count == 0)
		return NEVER;
	return member->lags.median_ns + (rhythm->longest_ns - rhythm->shortest_ns) * 3 / 2 +
	       member->caution_ns + member->setup.tolerance_ns + MS + crowd_ns(sync);
}

static void consider_wake(struct sync *sync, struct member *member)
{
	const struct lags *lags = &member->lags;
	/* A wait for a CPU is no reason: aligning the wake would only hide it. */
	int64_t work_ns = max64(member->setup.tolerance_ns, MS) + 2 * crowd_ns(sync);

	if (member->setup.align != ALIGN_AUTO || member->by_wake ||
	    member->timer == TIMER_COUNTDOWN)
		return;
	if (member->setup.drive == DRIVE_POLL && lags->least_ns > 10 * work_ns)
		member->by_wake = true;
	if (lags->least_ns > work_ns &&
	    lags_vary(lags, member->setup.tolerance_ns + crowd_ns(sync)))
		member->by_wake = true;
	if (member->by_wake)
		emit_notice(sync, member, NOTICE_WAKE_ALIGNED, lags->most_ns - lags->least_ns,
			    lags->median_ns);
}

/* Whether a sample came as much earlier than a countdown's as the hold had lasted. */
static bool timer_ran_on(const struct member *member, int64_t lag_ns)
{
	int64_t held_ns =
		min64(member->plan.released_ns - member->plan.hold_ns, member->plan.asleep_ns);

	return member->rhythm.steady && member->lags.count < 4 && held_ns > MS &&
	       -lag_ns > held_ns * 3 / 4;
}

static void measure_lag(struct sync *sync, struct member *member, int64_t time_ns)
{
	struct event_sample *sample = &member->sample;
	const struct plan *plan = &member->plan;
	int64_t lag_ns = time_ns - plan->released_ns - plan->asleep_ns;
	int64_t credible_ns = credible_lag_ns(sync, member);
	bool repeats = abs64(lag_ns - member->last_lag_ns) <= member->setup.tolerance_ns;

	sample->lag_ns = time_ns - plan->released_ns;
	if (member->timer == TIMER_COUNTDOWN && timer_ran_on(member, lag_ns)) {
		learn_no_countdown(sync, member);
		return;
	}
	if (member->by_wake && plan->delays)
		sample->instant_ns = time_ns - (repeats ? lag_ns : min64(lag_ns, credible_ns));
	member->last_lag_ns = lag_ns;
	if (plan->delays && (lag_ns <= credible_ns || repeats)) {
		lags_add(&member->lags, lag_ns);
		consider_wake(sync, member);
	}
}

/* A sample that came before its hold: hold earlier from now on, or follow the schedule's move. */
static void learn_from_free_sample(struct member *member, int64_t time_ns)
{
	struct rhythm *rhythm = &member->rhythm;
	bool escaped = member->plan.step == STEP_PLANNED || member->plan.step == STEP_HELD;

	if (escaped && !member->fresh)
		member->caution_ns =
			min64(max64(2 * member->caution_ns, member->plan.unsafe_ns - time_ns),
			      rhythm->cycle_ns);
	member->tick_ns = time_ns;
}

/* For a sample that was not brought to a barrier: the nearest, unless a better one will come. */
static int64_t nearest_barrier(const struct sync *sync, const struct member *member,
			       int64_t instant_ns)
{
	const struct rhythm *rhythm = &member->rhythm;
	int64_t barrier =
		barrier_from(sync, instant_ns - stride_ns(sync, member) / 2, member->setup.every);
	int64_t early_ns = barrier_ns(sync, barrier) - instant_ns;

	if (member->setup.drive != DRIVE_HOLD ||
	    early_ns > rhythm->cycle_ns / 2 + rhythm->cycle_ns / 16)
		return NO_BARRIER;
	return barrier;
}

static int64_t choose_barrier(const struct sync *sync, const struct member *member)
{
	const struct plan *plan = &member->plan;
	int64_t barrier;

	/* What is written to a dead collector's file is somebody else's. */
	if (sync->state != SYNC_RUNNING || member->stage != STAGE_READY ||
	    member->status == STATUS_DEAD)
		return NO_BARRIER;
	if (plan->step == STEP_RELEASED && plan->on_time && plan->barrier >= member->owed)
		return plan->barrier;
	/* What a tool writes as it starts is a banner, or averages since boot. */
	barrier = member->fresh ? NO_BARRIER
				: nearest_barrier(sync, member, member->sample.instant_ns);
	return barrier >= member->owed && ledger_has_room(sync, barrier) ? barrier : NO_BARRIER;
}

void place_sample(struct sync *sync, struct member *member, int64_t time_ns)
{
	struct event_sample *sample = &member->sample;
	bool released = member->plan.step == STEP_RELEASED && time_ns >= member->plan.released_ns;
	bool starting = member->fresh || member->stage != STAGE_READY ||
			sync->state != SYNC_RUNNING ||
			time_ns < barrier_ns(sync, sync->first_barrier);

	sample->align = member->by_wake ? ALIGN_WAKE : ALIGN_WRITE;
	if (member->by_wake && member->timer != TIMER_COUNTDOWN)
		sample->instant_ns = time_ns - member->lags.median_ns;
	if (member->stage == STAGE_READY && released)
		measure_lag(sync, member, time_ns);
	else if (member->stage == STAGE_READY && member->setup.drive == DRIVE_HOLD)
		learn_from_free_sample(member, time_ns);

	sample->barrier = choose_barrier(sync, member);
	sample->role = starting ? ROLE_STARTUP : ROLE_EXTRA;
	if (sample->barrier == NO_BARRIER)
		return;
	if (sample->barrier > sync->ledger.last) {
		sample->barrier = NO_BARRIER;
		sample->role = ROLE_PARTING;
		return;
	}
	sample->role = ROLE_BARRIER;
	sample->error_ns = sample->instant_ns - barrier_ns(sync, sample->barrier);
}

bool place_is_tail(const struct sync *sync, const struct member *member, int64_t time_ns)
{
	int64_t rest_ns = member->setup.drive == DRIVE_HOLD ? member->rhythm.shortest_rest_ns
							    : stride_ns(sync, member);

	return member->stage == STAGE_READY && !member->fresh && member->timer != TIMER_ABSOLUTE &&
	       member->setup.drive != DRIVE_POLL && member->sample.role == ROLE_BARRIER &&
	       member->plan.step != STEP_RELEASED &&
	       time_ns - member->last_ns < (member->rhythm.pause_ns + rest_ns) / 2;
}
