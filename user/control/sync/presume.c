/*
 * A preset says how its tool waits, so nothing has to be watched. The tool's first timed sample is
 * held to a barrier of the period that the run is likely to have. That probe gives its lag and its
 * work, and if the period turns out the same, the first row is measured from it.
 */
#include "control/rhythm/period.h"
#include "control/sync/internal.h"

/* Below this, a tool's start-up may outlast its interval, and watching it is quick anyway. */
#define NOMINAL_LEAST_NS (400 * MS)
/* What is written this soon after the launch is a banner, or averages since boot. */
#define STARTUP_OUTPUT_NS(nominal_ns) ((nominal_ns) / 2)
/*
 * A longer lag may be the rest of a sleep that began late. A second probe decides; if that is slow
 * too, the tool is learned by watching.
 */
#define PLAIN_LAG_MAX_NS (2 * MS)
/* After so long a lag, the preset does not describe this tool. */
#define LAG_MAX_NS(nominal_ns) ((nominal_ns) / 8)

static bool can_presume(const struct sync *sync, const struct sync_collector *collector)
{
	const struct sync_collector_setup *setup = &collector->setup;

	/* Only the shared reading lets a countdown be held just before its wake. */
	return sync->state == SYNC_LEARNING && has_own_timer(collector) &&
	       (setup->timer == TIMER_RESTARTING ||
		(setup->timer == TIMER_COUNTDOWN && setup->copies)) &&
	       setup->nominal_ns >= NOMINAL_LEAST_NS && !collector->learning.wary &&
	       !sync->setup.watch_only && !sync->setup.max_delay_ns && !sync->paused;
}

void presume_begin(struct sync *sync, struct sync_collector *collector)
{
	collector->presumption = (struct presumption){.is_held = can_presume(sync, collector)};
	if (!collector->presumption.is_held) {
		/*
		 * A collector with no timer needs no probe, but its first row needs an earlier
		 * sample.
		 */
		collector->presumption.is_held =
			sync->state == SYNC_LEARNING && sync->setup.starts_at_once &&
			!has_own_timer(collector) && !is_passive(collector) &&
			!is_unawaited(sync, collector);
		return;
	}
	collector->rhythm = rhythm_of(collector->setup.nominal_ns, collector->setup.nominal_ns, 0);
	collector->learning.timer = collector->setup.timer;
	stage_change(collector, ON_RHYTHM_FOUND);
}

void presume_give_up(struct sync *sync, struct sync_collector *collector)
{
	collector->rhythm = (struct rhythm){0};
	collector->lags = collector->reading.lags = (struct lags){0};
	collector->learning.timer = TIMER_UNKNOWN;
	status_change(sync, collector, STATUS_LEARNING);
	learn_begin(sync, collector);
}

void presume_from_sample(struct sync *sync, struct sync_collector *collector, int64_t time_ns)
{
	const struct plan *plan = &collector->plan;
	int64_t nominal_ns = collector->setup.nominal_ns;
	int64_t lag_ns = time_ns - plan->released_ns - plan->asleep_ns;

	collector->presumption.has_probe = collector->step == STEP_RELEASED;
	collector->presumption.aimed_ns = collector->presumption.has_probe ? plan->aimed_ns : 0;
	sync->learning_changed = true;
	if (collector->stage == STAGE_READY)
		return;
	if (!collector->presumption.has_probe
		    ? time_ns - collector->process.launched_ns > STARTUP_OUTPUT_NS(nominal_ns)
		    : lag_ns > LAG_MAX_NS(nominal_ns)) {
		presume_give_up(sync, collector);
	} else if (collector->presumption.has_probe) {
		collector->sampling.sample.lag_ns = time_ns - plan->released_ns;
		collector->reading.lag_counts = true;
		lags_add(&collector->lags, lag_ns);
	}
}

/*
 * Detects a different tool with the preset's name, such as a script, which may ignore its interval.
 */
static bool is_another_tool(const struct sync *sync, const struct sync_collector *collector)
{
	bool would_show = collector->setup.copies || collector->spot.is_whole ||
			  collector->setup.live_files & sync->setup.visible_files;

	return would_show && !collector->reading.open.printed_ns;
}

void presume_sample_closed(struct sync *sync, struct sync_collector *collector)
{
	struct presumption *presumption = &collector->presumption;
	int64_t nominal_ns = collector->setup.nominal_ns;
	int64_t length_ns = collector->sampling.last_ns - collector->sampling.first_ns;
	int64_t work_ns = collector->lags.least_ns + length_ns;
	int64_t cycle_ns = collector->setup.arms_timer_first ? max64(nominal_ns, work_ns)
							     : nominal_ns + work_ns;
	bool stretches, is_slow;

	if (!presumption->is_held || !presumption->has_probe || collector->stage == STAGE_READY)
		return;
	stretches =
		!sync->setup.exact && cycle_ns + period_spare_ns(cycle_ns) >
					      start_likely_period_ns(sync) * collector->setup.every;
	is_slow = !aims_at(collector, BASIS_SHARED) &&
		  aimed_lags(collector)->median_ns > PLAIN_LAG_MAX_NS;
	/* One slow sample must neither stretch the period nor set the lead. */
	presumption->longest_ns = min64(cycle_ns, presumption->longest_ns ?: NEVER);
	if (presumption->probes++ == 0 && (stretches || is_slow))
		return;
	if (is_slow || is_another_tool(sync, collector)) {
		presume_give_up(sync, collector);
		return;
	}
	collector->rhythm =
		rhythm_of(presumption->longest_ns, presumption->longest_ns - length_ns, 0);
	learn_finish(sync, collector);
}

/*
 * While other collectors are being learned, further probes keep its copies fresh and its lead
 * current.
 */
bool presume_goes_on(const struct sync *sync, const struct sync_collector *collector)
{
	return collector->presumption.is_held &&
	       (sync->state == SYNC_LEARNING || collector->stage != STAGE_READY);
}
