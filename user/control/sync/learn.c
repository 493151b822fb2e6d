#include "control/rhythm/period.h"
#include "control/sync/internal.h"

/* A few regular writes may be a single sample, so watch for two of its barriers, up to a limit. */
#define LEAST_WATCH_NS(stride_ns) min64(2 * (stride_ns), 2 * SECOND)
/*
 * Its activity is looked at in the second quarter of a rest, clear of the samples on either side.
 */
#define REST_LOOK_NS(rest_ns) ((rest_ns) / 4)
/*
 * In a countdown's probe, the lag is nearly all of the sleep that was left, and longer than any
 * wake-up.
 */
#define NEARLY_ALL_NS(sleep_ns) ((sleep_ns)*4 / 5)
#define COUNTDOWN_LAG_LEAST_NS(sleep_ns) max64(2 * MS, (sleep_ns) / 2)
/* The cycle after a hold begins with a cold wake, so it may be twice as far off as the others. */
#define CONFIRM_SPREAD_NS(cycle_ns) (2 * rhythm_steady_spread_ns(cycle_ns))
/* A rhythm that was seen for this many cycles is kept even if one cycle disagrees. */
#define CYCLES_TRUSTED 5
/*
 * After a probe, a fixed schedule's next sample is off by only a small part of the probe's delay.
 * This test can't be used on a collector whose cycles vary by much of that delay.
 */
#define SNAPPED_BACK_NS(delay_ns) ((delay_ns) / 3)
#define TOO_UNEVEN_NS(delay_ns) ((delay_ns) / 2)

void learn_begin(struct sync *sync, struct sync_collector *collector)
{
	stage_change(collector, has_own_timer(collector) ? ON_LEARNING_BEGUN : ON_LEARNING_DONE);
	collector->learning.log.count = 0;
	collector->learning.log.merge_ns = 0;
	collector->learning.since_ns = sync->now_ns;
	collector->presumption.is_held = collector->learning.is_unconfirmed = false;
	/*
	 * The first burst is assumed to be start-up output, but some tools, such as perf, have
	 * none.
	 */
	if (collector->setup.nominal_ns && collector->process.fresh)
		rhythm_log_add(&collector->learning.log, sync->now_ns);
}

static void announce(struct sync *sync, const struct sync_collector *collector)
{
	const struct rhythm *rhythm = &collector->rhythm;

	emit(sync, collector,
	     (struct event){
		     .type = EVENT_LEARNED,
		     .learned = {collector->learning.timer, rhythm->cycle_ns, rhythm->longest_ns,
				 rhythm->gap_ns},
	     });
}

void learn_finish(struct sync *sync, struct sync_collector *collector)
{
	struct rhythm *rhythm = &collector->rhythm;

	/* A few cycles do not show the longest: allow twice the expected shortfall, range / n. */
	if (!rhythm->steady)
		rhythm->longest_ns +=
			2 * (rhythm->longest_ns - rhythm->shortest_ns) / rhythm->cycles;
	stage_change(collector, ON_LEARNING_DONE);
	sync->learning_changed = true;
	announce(sync, collector);
	status_change(sync, collector, STATUS_LIVE);
	if (sync->state == SYNC_RUNNING && !sync->setup.watch_only &&
	    rhythm->cycle_ns > stride_ns(sync, collector))
		emit_notice(sync, collector, NOTICE_TOO_SLOW, rhythm->cycle_ns,
			    stride_ns(sync, collector));
	if (sync->state == SYNC_RUNNING)
		start_warn_of_stretch(sync, collector);
}

void learn_take_rhythm(struct sync *sync, struct sync_collector *collector)
{
	struct sampling *sampling = &collector->sampling;

	sampling->first_ns = sampling->instant_ns = sampling->sample.instant_ns =
		collector->learning.tick_ns = collector->rhythm.began_ns;
	sampling->gap_ns = collector->rhythm.gap_ns;
	stage_change(collector, ON_RHYTHM_FOUND);
	sync->learning_changed = true;
	if (sync->setup.watch_only || collector->learning.timer != TIMER_UNKNOWN)
		learn_finish(sync, collector);
}

static bool find_rhythm(struct sync *sync, struct sync_collector *collector, bool hurried)
{
	struct rhythm_hints hints = {
		.nominal_ns = collector->setup.nominal_ns,
		.least_watch_ns = LEAST_WATCH_NS(stride_ns(sync, collector)),
		.wary = collector->learning.wary,
		.hurried = hurried,
	};
	struct rhythm found = {0};

	if (!rhythm_find(&collector->learning.log, &hints, &found)) {
		/*
		 * Boost it, or under load its waits for a CPU would look like part of its rhythm.
		 */
		if (found.cycles > 0 && found.began_ns == collector->sampling.last_ns &&
		    !sync->setup.watch_only && !sync->paused && passive_is_ruled_out(collector))
			collector->boost.begin_ns =
				found.began_ns + found.shortest_ns - sync_boost_budget_ns(sync);
		return false;
	}
	/* A collector that was busy during one rest is watched for another, to be sure. */
	if (!hurried && collector->vetting.busy > 0)
		return false;
	collector->rhythm = found;
	learn_take_rhythm(sync, collector);
	return true;
}

void learn_from_write(struct sync *sync, struct sync_collector *collector, int64_t time_ns)
{
	bool begins_burst = rhythm_log_add(&collector->learning.log, time_ns);
	int64_t look_ns =
		REST_LOOK_NS(min64(rhythm_log_longest_silence_ns(&collector->learning.log) ?: NEVER,
				   stride_ns(sync, collector)));

	sleeps_note_write(collector, time_ns);
	if (!sync->setup.watch_only)
		passive_vet(collector, time_ns + look_ns, look_ns);
	if (!begins_burst)
		return;
	sync->learning_changed = true;
	find_rhythm(sync, collector, false);
}

bool learn_hurry(struct sync *sync, struct sync_collector *collector)
{
	/* A presumed rhythm that no probe has confirmed doesn't count as known. */
	if (collector->presumption.is_held && collector->lags.count == 0) {
		orders_cancel(sync, collector);
		presume_give_up(sync, collector);
	}
	if (collector->stage == STAGE_WATCH && !find_rhythm(sync, collector, true))
		return false;
	if (collector->stage != STAGE_READY) {
		orders_cancel(sync, collector);
		if (!collector->presumption.is_held)
			collector->learning.timer = TIMER_RESTARTING;
		learn_finish(sync, collector);
	}
	return true;
}

static void read_probe(struct sync *sync, struct sync_collector *collector, int64_t time_ns)
{
	const struct plan *plan = &collector->plan;
	int64_t lag_ns = time_ns - plan->released_ns;
	int64_t left_ns = plan->natural_ns - plan->hold_ns;
	int64_t spread_ns = collector->rhythm.longest_ns - collector->rhythm.shortest_ns;

	collector->sampling.sample.lag_ns = lag_ns;
	/*
	 * If it still slept nearly all of its remaining rest, its timer stood still during the
	 * hold.
	 */
	if (lag_ns >= NEARLY_ALL_NS(left_ns - spread_ns) &&
	    lag_ns > COUNTDOWN_LAG_LEAST_NS(left_ns)) {
		collector->learning.timer = TIMER_COUNTDOWN;
		lags_add(&collector->lags, lag_ns - left_ns);
		learn_finish(sync, collector);
		return;
	}
	lags_add(&collector->lags, lag_ns);
	collector->reading.lag_counts = true;
	stage_change(collector, ON_PROBE_READ);
}

void learn_no_countdown(struct sync *sync, struct sync_collector *collector)
{
	collector->learning.timer = TIMER_RESTARTING;
	collector->lags = collector->reading.lags = (struct lags){0};
	announce(sync, collector);
}

static void confirm_restarting(struct sync *sync, struct sync_collector *collector,
			       int64_t cycle_ns)
{
	struct rhythm *rhythm = &collector->rhythm;
	bool agrees = abs64(cycle_ns - rhythm->cycle_ns) <= CONFIRM_SPREAD_NS(cycle_ns);
	bool is_nominal = rhythm_is_nominal(cycle_ns, collector->setup.nominal_ns) &&
			  rhythm_is_nominal(rhythm->cycle_ns, collector->setup.nominal_ns);

	collector->learning.timer = TIMER_RESTARTING;
	if (rhythm->steady && !agrees && !is_nominal && rhythm->cycles < CYCLES_TRUSTED) {
		collector->learning.wary = true;
		learn_begin(sync, collector);
		return;
	}
	if (is_nominal && cycle_ns < rhythm->cycle_ns) {
		rhythm->rest_ns -= rhythm->cycle_ns - cycle_ns;
		rhythm->shortest_rest_ns = min64(rhythm->shortest_rest_ns, rhythm->rest_ns);
		rhythm->cycle_ns = rhythm->longest_ns = cycle_ns;
	}
	rhythm->shortest_ns = min64(rhythm->shortest_ns, cycle_ns);
	if (!is_nominal &&
	    (rhythm->steady ? agrees
			    : !rhythm_is_stall(cycle_ns, rhythm->shortest_ns, rhythm->longest_ns)))
		rhythm->longest_ns = max64(rhythm->longest_ns, cycle_ns);
	learn_finish(sync, collector);
}

/* After a delayed sample, a fixed schedule snaps back and a timer that restarts does not. */
static void confirm(struct sync *sync, struct sync_collector *collector, int64_t time_ns)
{
	struct rhythm *rhythm = &collector->rhythm;
	int64_t delay_ns =
		collector->sampling.first_ns - (collector->learning.tick_ns + rhythm->cycle_ns);
	int64_t off_schedule_ns = time_ns - (collector->learning.tick_ns + 2 * rhythm->cycle_ns);

	/*
	 * On a busy machine, timing alone may not reveal a tool that only passes on another's
	 * output.
	 */
	if (collector->vetting.first.awaits_events && passive_check_relay(sync, collector))
		return;
	if (abs64(off_schedule_ns) >= SNAPPED_BACK_NS(delay_ns) ||
	    rhythm->longest_ns - rhythm->shortest_ns >= TOO_UNEVEN_NS(delay_ns)) {
		confirm_restarting(sync, collector, time_ns - collector->sampling.first_ns);
		return;
	}
	if (passive_check_relay(sync, collector))
		return;
	collector->learning.timer = TIMER_ABSOLUTE;
	collector->learning.caution_ns = rhythm->longest_ns - rhythm->shortest_ns;
	/* The error has built up over the cycles that were watched, the probe and this one. */
	rhythm->cycle_ns += off_schedule_ns / (rhythm->cycles + 2);
	if (rhythm_is_nominal(rhythm->cycle_ns, collector->setup.nominal_ns))
		rhythm->cycle_ns = collector->setup.nominal_ns;
	rhythm->cycle_ns = period_snap(rhythm->cycle_ns, stride_ns(sync, collector));
	rhythm->shortest_ns = rhythm->longest_ns = rhythm->cycle_ns;
	rhythm->steady = true;
	collector->learning.tick_ns = time_ns;
	learn_finish(sync, collector);
}

void learn_from_sample(struct sync *sync, struct sync_collector *collector, int64_t time_ns)
{
	if (collector->stage == STAGE_CONFIRM)
		confirm(sync, collector, time_ns);
	else if (collector->step == STEP_RELEASED)
		read_probe(sync, collector, time_ns);
	else
		collector->learning.tick_ns = time_ns;
}
