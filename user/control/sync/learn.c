#include "control/sync/internal.h"
#include "control/sync/period.h"

void learn_begin(struct sync *sync, struct member *member)
{
	bool has_own_timer = member->setup.drive == DRIVE_HOLD;

	member->stage = has_own_timer ? STAGE_WATCH : STAGE_READY;
	member->log.count = 0;
	member->log.merge_ns = 0;
	member->learning_ns = sync->now_ns;
	/* The first burst is taken for start-up output, which a tool such as perf does not have. */
	if (member->setup.nominal_ns && member->fresh)
		rhythm_log_add(&member->log, sync->now_ns);
}

static void announce(struct sync *sync, const struct member *member)
{
	const struct rhythm *rhythm = &member->rhythm;

	emit(sync, member,
	     (struct event){
		     .type = EVENT_LEARNED,
		     .learned = {member->timer, rhythm->cycle_ns, rhythm->longest_ns,
				 rhythm->gap_ns},
	     });
}

static void finish(struct sync *sync, struct member *member)
{
	struct rhythm *rhythm = &member->rhythm;

	/* A few cycles do not show the longest. The expected shortfall is their range over n - 1.
	 */
	if (!rhythm->steady)
		rhythm->longest_ns +=
			2 * (rhythm->longest_ns - rhythm->shortest_ns) / rhythm->cycles;
	member->stage = STAGE_READY;
	sync->learning_changed = true;
	announce(sync, member);
	emit_status(sync, member, STATUS_LIVE);
	if (sync->state == SYNC_RUNNING && !sync->setup.watch_only &&
	    rhythm->cycle_ns > stride_ns(sync, member))
		emit_notice(sync, member, NOTICE_TOO_SLOW, rhythm->cycle_ns,
			    stride_ns(sync, member));
}

static bool find_rhythm(struct sync *sync, struct member *member, bool hurried)
{
	struct rhythm_hints hints = {
		.nominal_ns = member->setup.nominal_ns,
		.least_watch_ns = min64(2 * stride_ns(sync, member), 2 * SECOND),
		.wary = member->wary,
		.hurried = hurried,
	};
	struct rhythm found = {0};

	if (!rhythm_find(&member->log, &hints, &found)) {
		/* Under load, an unboosted tool would show the wait for a CPU as its own rhythm. */
		if (found.cycles > 0 && found.began_ns == member->last_ns &&
		    !sync->setup.watch_only && !sync->paused)
			member->boost_ns =
				found.began_ns + found.shortest_ns - sync_boost_budget_ns(sync);
		return false;
	}
	member->rhythm = found;
	member->first_ns = member->instant_ns = member->tick_ns = found.began_ns;
	member->gap_ns = found.gap_ns;
	member->stage = STAGE_PROBE;
	sync->learning_changed = true;
	if (sync->setup.watch_only || member->timer != TIMER_UNKNOWN)
		finish(sync, member);
	return true;
}

void learn_from_write(struct sync *sync, struct member *member, int64_t time_ns)
{
	if (!rhythm_log_add(&member->log, time_ns))
		return;
	sync->learning_changed = true;
	find_rhythm(sync, member, false);
}

bool learn_hurry(struct sync *sync, struct member *member)
{
	if (member->stage == STAGE_WATCH && !find_rhythm(sync, member, true))
		return false;
	if (member->stage != STAGE_READY) {
		drive_cancel(sync, member);
		member->timer = TIMER_RESTARTING;
		finish(sync, member);
	}
	return true;
}

static void read_probe(struct sync *sync, struct member *member, int64_t time_ns)
{
	const struct plan *plan = &member->plan;
	int64_t lag_ns = time_ns - plan->released_ns;
	int64_t spread_ns = member->rhythm.longest_ns - member->rhythm.shortest_ns;

	/* If nearly all that was left of its rest was still to come, no time passed for it. */
	if (lag_ns >= (plan->natural_ns - plan->hold_ns - spread_ns) * 4 / 5 && lag_ns > 2 * MS &&
	    lag_ns > (plan->natural_ns - plan->hold_ns) / 2) {
		member->timer = TIMER_COUNTDOWN;
		lags_add(&member->lags, lag_ns - (plan->natural_ns - plan->hold_ns));
		finish(sync, member);
		return;
	}
	lags_add(&member->lags, lag_ns);
	member->stage = STAGE_CONFIRM;
}

void learn_no_countdown(struct sync *sync, struct member *member)
{
	member->timer = TIMER_RESTARTING;
	member->lags = (struct lags){0};
	announce(sync, member);
}

static void confirm_restarting(struct sync *sync, struct member *member, int64_t cycle_ns)
{
	struct rhythm *rhythm = &member->rhythm;
	bool agrees = abs64(cycle_ns - rhythm->cycle_ns) <= 2 * rhythm_steady_spread_ns(cycle_ns);
	bool is_nominal = rhythm_is_nominal(cycle_ns, member->setup.nominal_ns) &&
			  rhythm_is_nominal(rhythm->cycle_ns, member->setup.nominal_ns);

	member->timer = TIMER_RESTARTING;
	if (rhythm->steady && !agrees && !is_nominal && rhythm->cycles < 5) {
		member->wary = true;
		learn_begin(sync, member);
		return;
	}
	if (is_nominal && cycle_ns < rhythm->cycle_ns) {
		rhythm->rest_ns -= rhythm->cycle_ns - cycle_ns;
		rhythm->shortest_rest_ns = min64(rhythm->shortest_rest_ns, rhythm->rest_ns);
		rhythm->cycle_ns = rhythm->longest_ns = cycle_ns;
	}
	rhythm->shortest_ns = min64(rhythm->shortest_ns, cycle_ns);
	if (!is_nominal && (agrees || !rhythm->steady))
		rhythm->longest_ns = max64(rhythm->longest_ns, cycle_ns);
	finish(sync, member);
}

/* After a delayed sample, a fixed schedule snaps back and a timer that restarts does not. */
static void confirm(struct sync *sync, struct member *member, int64_t time_ns)
{
	struct rhythm *rhythm = &member->rhythm;
	int64_t delay_ns = member->first_ns - (member->tick_ns + rhythm->cycle_ns);
	int64_t off_schedule_ns = time_ns - (member->tick_ns + 2 * rhythm->cycle_ns);

	if (abs64(off_schedule_ns) >= delay_ns / 3 ||
	    rhythm->longest_ns - rhythm->shortest_ns >= delay_ns / 2) {
		confirm_restarting(sync, member, time_ns - member->first_ns);
		return;
	}
	member->timer = TIMER_ABSOLUTE;
	member->caution_ns = rhythm->longest_ns - rhythm->shortest_ns;
	rhythm->cycle_ns += off_schedule_ns / (rhythm->cycles + 2);
	if (rhythm_is_nominal(rhythm->cycle_ns, member->setup.nominal_ns))
		rhythm->cycle_ns = member->setup.nominal_ns;
	rhythm->cycle_ns = period_snap(rhythm->cycle_ns, stride_ns(sync, member));
	rhythm->shortest_ns = rhythm->longest_ns = rhythm->cycle_ns;
	rhythm->steady = true;
	member->tick_ns = time_ns;
	finish(sync, member);
}

void learn_from_sample(struct sync *sync, struct member *member, int64_t time_ns)
{
	if (member->stage == STAGE_CONFIRM)
		confirm(sync, member, time_ns);
	else if (member->plan.step == STEP_RELEASED)
		read_probe(sync, member, time_ns);
	else
		member->tick_ns = time_ns;
}
