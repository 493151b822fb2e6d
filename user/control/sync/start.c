#include "control/rhythm/period.h"
#include "control/sync/internal.h"

/* How long a rhythm, or the lock, is waited for. The slowest rhythm takes 12 cycles to show. */
#define PATIENCE_PERIODS 15
/* A collector that is quiet for this many of the others' cycles is not waited for. */
#define QUIET_CYCLES 6
/*
 * At short periods, most of the wait is for a tool to start, which takes longer when there are
 * many. The wait is longer still if the run has no other collector.
 */
#define STARTUP_NS(crowd_ns) (2 * SECOND + 100 * (crowd_ns))
#define STARTUP_ALONE_NS (5 * SECOND)
/* A gated tool that has started, and sampled a few times, would have parked by now. */
#define PARK_PATIENCE_NS(cycle_ns) (3 * (cycle_ns) + SECOND)
/* A collector needs about this many of its own barriers to be aligned. */
#define BARRIERS_TO_ALIGN 3
/*
 * If a hold stretches a cycle by more than this, rates that assume the tool's own sleep are visibly
 * wrong.
 */
#define STRETCH_TOLD_PERCENT 105
/* A probe's sample that takes longer is not waited for. */
#define PROBE_PATIENCE_NS(stride_ns) ((stride_ns) / 4)
/* A kick that comes before the tool has its handler is not sent, so give it time to start. */
#define KICK_SETTLE_NS (200 * MS)
/* The reading that a short first row begins with is waited for, unless its source hangs. */
#define FIRST_READING_PATIENCE_NS SECOND

static bool is_learned(const struct sync_collector *collector)
{
	return has_own_timer(collector) && collector->stage == STAGE_READY &&
	       collector->status == STATUS_LIVE;
}

static int64_t longest_known_ns(const struct sync *sync)
{
	int64_t longest_ns = 0;

	FOR_EACH_COLLECTOR (collector, sync) {
		if (is_learned(collector))
			longest_ns = max64(longest_ns, collector->rhythm.longest_ns);
		else if (!has_own_timer(collector) && !is_passive(collector) &&
			 collector->status != STATUS_DEAD)
			longest_ns = max64(longest_ns, likely_period_ns(sync));
	}
	return longest_ns;
}

/* When to stop waiting for a collector that has not shown its rhythm, or its gate. */
static int64_t give_up_ns(const struct sync *sync, const struct sync_collector *collector,
			  int64_t known_ns)
{
	int64_t scale_ns =
		max64(max64(stride_ns(sync, collector), collector->setup.nominal_ns), known_ns);
	int64_t heard_ns = max64(collector->sampling.last_ns, collector->learning.since_ns);
	int64_t quiet_ns;

	for (int i = 1; i < collector->learning.log.count; i++)
		scale_ns = max64(scale_ns, collector->learning.log.bursts[i].first_ns -
						   collector->learning.log.bursts[i - 1].last_ns);
	quiet_ns = known_ns ? max64(QUIET_CYCLES * scale_ns, STARTUP_NS(crowd_ns(sync)))
			    : max64(PATIENCE_PERIODS * scale_ns, STARTUP_ALONE_NS);
	/* Limit the wait for a collector that never pauses, or that keeps being restarted. */
	return min64(heard_ns + quiet_ns, sync->began_ns + quiet_ns + PATIENCE_PERIODS * scale_ns);
}

static void give_up(struct sync *sync, struct sync_collector *collector)
{
	if (parks_in_sleep(collector) && collector->process.writes > 0) {
		int64_t cycle_ns = max64(collector->rhythm.longest_ns, collector->setup.nominal_ns);

		if (collector->setup.fallback &&
		    passive_turn(sync, collector, PASSIVE_FITS_NO_GATE, cycle_ns))
			return;
		emit_notice(sync, collector, NOTICE_CANT_BE_EXACT, cycle_ns,
			    period_stretch(likely_period_ns(sync),
					   cycle_ns + period_spare_ns(cycle_ns)));
		run_change(sync, SYNC_FAILED);
	} else if (!has_own_timer(collector) || !learn_hurry(sync, collector)) {
		status_change(sync, collector, STATUS_SILENT);
	}
}

/* Returns until when the run has to wait for a collector: 0 if it does not. */
static int64_t wait_for(struct sync *sync, struct sync_collector *collector, int64_t known_ns)
{
	int64_t until_ns;

	if (is_unawaited(sync, collector))
		return 0;
	if (sync->setup.has_short_rows && collector->step != STEP_IDLE) {
		until_ns = collector->plan.release_ns + FIRST_READING_PATIENCE_NS;
		return until_ns > sync->now_ns ? until_ns : 0;
	}
	/* A probe that is under way is finished first: a new plan would lose track of the hold. */
	if (collector->presumption.is_held && collector->status == STATUS_LIVE &&
	    collector->step >= STEP_HELD) {
		until_ns =
			collector->plan.release_ns + PROBE_PATIENCE_NS(stride_ns(sync, collector));
		return until_ns > sync->now_ns ? until_ns : 0;
	}
	if (collector->status != STATUS_LEARNING || ends_by_exiting(collector))
		return 0;
	if (!has_own_timer(collector) && !collector->setup.drive->must_park) {
		until_ns = collector->learning.since_ns + KICK_SETTLE_NS;
		if (!collector->setup.is_unknown && collector->process.writes > 0)
			until_ns = min64(until_ns, collector->sampling.last_ns + BANNER_GAP_NS);
		return until_ns > sync->now_ns ? until_ns : 0;
	}
	until_ns = give_up_ns(sync, collector, known_ns);
	if (sync->setup.lock_timeout_ns)
		until_ns = min64(until_ns, sync->began_ns + sync->setup.lock_timeout_ns);
	/*
	 * If samples keep coming without a stop at the gate, the tool sleeps in a way that the gate
	 * can't see.
	 */
	if (parks_in_sleep(collector) && collector->process.writes > 0 &&
	    collector->rhythm.cycles > 0)
		until_ns = min64(until_ns, collector->learning.since_ns +
						   PARK_PATIENCE_NS(collector->rhythm.longest_ns));
	if (until_ns > sync->now_ns)
		return until_ns;
	give_up(sync, collector);
	return 0;
}

static int64_t choose_interval(const struct sync *sync)
{
	int64_t interval_ns = sync->setup.assumed_ns;

	if (sync->setup.interval_ns)
		return sync->setup.interval_ns;
	FOR_EACH_COLLECTOR (collector, sync) {
		int64_t own_ns = collector->rhythm.shortest_ns / collector->setup.every;

		if (!is_learned(collector) || collector->setup.nominal_ns)
			continue;
		interval_ns = max64(interval_ns, collector->learning.timer == TIMER_ABSOLUTE
							 ? own_ns
							 : period_nominal_of(own_ns));
	}
	return interval_ns ? interval_ns : SECOND;
}

/* The least period that a hold can fit a collector to. */
static int64_t needed_ns(const struct sync *sync, const struct sync_collector *collector)
{
	int64_t cycle_ns = collector->rhythm.longest_ns;

	if (!is_learned(collector) || sync->setup.watch_only)
		return 0;
	if (collector->learning.timer != TIMER_ABSOLUTE)
		cycle_ns += period_spare_ns(cycle_ns);
	return ceil_div(cycle_ns, collector->setup.every);
}

int64_t start_likely_period_ns(const struct sync *sync)
{
	int64_t interval_ns = choose_interval(sync);
	int64_t needed = sync->setup.needed_ns;

	FOR_EACH_COLLECTOR (collector, sync) {
		int64_t nominal_ns = has_own_timer(collector) ? collector->setup.nominal_ns : 0;

		if (is_learned(collector))
			needed = max64(needed, needed_ns(sync, collector));
		else if (collector->setup.timer != TIMER_UNKNOWN)
			needed = max64(needed, ceil_div(nominal_ns + period_spare_ns(nominal_ns),
							collector->setup.every));
	}
	return sync->setup.exact ? interval_ns : period_stretch(interval_ns, needed);
}

static void redrive(struct sync *sync, struct sync_collector *collector)
{
	orders_cancel(sync, collector);
	collector->setup.drive = collector->setup.fallback;
	collector->learning.timer = TIMER_UNKNOWN;
	collector->lags = collector->reading.lags = (struct lags){0};
	collector->process.writes = 0;
	emit_notice(sync, collector, NOTICE_REDRIVEN, collector->rhythm.longest_ns,
		    collector->setup.drive->kind);
	status_change(sync, collector, STATUS_LEARNING);
	learn_begin(sync, collector);
	emit_order(sync, collector, ORDER_REDRIVE);
}

static bool fallback_fits(const struct sync_collector *collector, int64_t interval_ns)
{
	return collector->setup.fallback && collector->rhythm.cycle_ns - collector->rhythm.rest_ns <
						    interval_ns * collector->setup.every;
}

/* Returns whether it has redriven the collectors for which a hold would stretch the period far. */
static bool keep_period(struct sync *sync, int64_t interval_ns)
{
	bool is_overstretched = false;

	FOR_EACH_COLLECTOR (collector, sync) {
		if (!period_is_overstretched(interval_ns, needed_ns(sync, collector)))
			continue;
		if (!fallback_fits(collector, interval_ns))
			return false;
		is_overstretched = true;
	}
	FOR_EACH_COLLECTOR (collector, sync)
		if (is_overstretched && needed_ns(sync, collector) > interval_ns &&
		    fallback_fits(collector, interval_ns))
			redrive(sync, collector);
	return is_overstretched;
}

/* Returns whether every collector fits as it is. */
static bool fit_exactly(struct sync *sync, int64_t interval_ns, int64_t period_ns)
{
	FOR_EACH_COLLECTOR (collector, sync) {
		const struct rhythm *rhythm = &collector->rhythm;

		if (needed_ns(sync, collector) > interval_ns &&
		    !fallback_fits(collector, interval_ns) &&
		    !passive_turn(sync, collector, PASSIVE_FITS_NO_GATE, rhythm->longest_ns)) {
			emit_notice(sync, collector, NOTICE_CANT_BE_EXACT, rhythm->longest_ns,
				    period_ns);
			run_change(sync, SYNC_FAILED);
			return false;
		}
	}
	/* Fix the interval now, or it would be chosen again later, from fewer cycles. */
	sync->setup.interval_ns = interval_ns;
	FOR_EACH_COLLECTOR (collector, sync)
		if (needed_ns(sync, collector) > interval_ns)
			redrive(sync, collector);
	return period_ns == interval_ns;
}

/* Its first output shows that it has started, and is where its first window begins. */
bool start_join(struct sync *sync, struct sync_collector *collector)
{
	int64_t ready_ns = max64(sync->now_ns + BOOST_AHEAD_NS + crowd_ns(sync),
				 collector->process.launched_ns + KICK_SETTLE_NS);

	if (collector->judging.joins < NEVER || collector->process.writes == 0)
		return collector->judging.joins < NEVER;
	collector->judging.joins = collector->judging.owed =
		max64(barrier_from(sync, ready_ns, 1), sync->barriers.to_judge);
	barriers_recount(sync, collector->judging.joins);
	return true;
}

void start_barriers(struct sync *sync, int64_t first)
{
	sync->first_barrier = first;
	barriers_begin(sync, first);
	FOR_EACH_COLLECTOR (collector, sync) {
		collector->judging.joins = is_unawaited(sync, collector) ? NEVER : 0;
		collector->judging.owed =
			collector->judging.joins
				?: ceil_div(first, collector->setup.every) * collector->setup.every;
		collector->judging.judged = first - 1;
		if (!collector->sampling.is_open && collector->stage == STAGE_READY &&
		    !(ends_by_exiting(collector) && collector->step == STEP_RELEASED))
			plan_next(sync, collector);
	}
}

/* Collectors that are seldom due, and corrections that are spread out, need longer to lock. */
static int64_t lock_patience(const struct sync *sync)
{
	int64_t periods = PATIENCE_PERIODS;

	FOR_EACH_COLLECTOR (collector, sync)
		if (has_own_timer(collector))
			periods = max64(periods, BARRIERS_TO_ALIGN * collector->setup.every);
	/*
	 * A correction is less than a period, and a collector that falls short needs a second one.
	 */
	return periods +
	       (sync->setup.max_delay_ns ? 2 * sync->period_ns / sync->setup.max_delay_ns : 0);
}

void start_warn_of_stretch(struct sync *sync, struct sync_collector *collector)
{
	int64_t cycle_ns = collector->rhythm.cycle_ns;

	if (collector->setup.is_unknown && is_learned(collector) && !sync->setup.watch_only &&
	    collector->learning.timer != TIMER_ABSOLUTE &&
	    stride_ns(sync, collector) * 100 > cycle_ns * STRETCH_TOLD_PERCENT)
		emit_notice(sync, collector, NOTICE_STRETCHED, cycle_ns,
			    stride_ns(sync, collector));
}

/* Whether every collector that needs a sample before its first row has had one on this barrier. */
static bool probes_were_on(const struct sync *sync, int64_t barrier)
{
	bool any = false;

	FOR_EACH_COLLECTOR (collector, sync) {
		if ((ends_by_exiting(collector) && !is_in_process(collector)) ||
		    is_passive(collector) || collector->status == STATUS_SILENT ||
		    collector->status == STATUS_DEAD)
			continue;
		if (!collector->presumption.is_held ||
		    collector->presumption.aimed_ns != barrier_ns(sync, barrier))
			return false;
		any = true;
	}
	return any;
}

static void begin_running(struct sync *sync, int64_t interval_ns,
			  const struct sync_collector *cause)
{
	int64_t soonest_ns = max64(sync->now_ns + BOOST_AHEAD_NS + crowd_ns(sync),
				   sync->began_ns + sync->setup.first_barrier_ns);
	int64_t first;

	run_change(sync, SYNC_RUNNING);
	sync->offset_ns = floor_mod(sync->setup.offset_ns, sync->period_ns);
	emit(sync, sync->period_ns > interval_ns ? cause : NULL,
	     (struct event){
		     .type = EVENT_PERIOD,
		     .period = {sync->period_ns, interval_ns, sync->offset_ns},
	     });
	first = barrier_from(sync, soonest_ns + (sync->setup.watch_only ? sync->period_ns / 2 : 0),
			     1);
	FOR_EACH_COLLECTOR (collector, sync) {
		if (is_learned(collector) && collector->setup.every == 1 && !sync->setup.watch_only)
			first = max64(first, plan_reachable(sync, collector));
		if (collector->status == STATUS_SILENT)
			emit_notice(sync, collector, NOTICE_NO_RHYTHM, collector->process.writes,
				    0);
	}
	sync->barriers.lock_deadline_ns =
		sync->setup.lock_timeout_ns
			? sync->began_ns + sync->setup.first_barrier_ns +
				  sync->setup.lock_timeout_ns
			: barrier_ns(sync, first + lock_patience(sync) - 1) + sync->period_ns / 2;
	FOR_EACH_COLLECTOR (collector, sync)
		start_warn_of_stretch(sync, collector);
	start_barriers(sync, first);
	if (sync->setup.starts_at_once && sync->barriers.first_measured == NEVER &&
	    (sync->setup.has_short_rows || probes_were_on(sync, first - 1)))
		barriers_begin_measuring(sync, first);
}

static void choose_period(struct sync *sync)
{
	int64_t interval_ns = choose_interval(sync);
	const struct sync_collector *slowest = sync->collectors;
	int64_t period_ns;

	FOR_EACH_COLLECTOR (collector, sync)
		if (needed_ns(sync, collector) > needed_ns(sync, slowest))
			slowest = collector;
	period_ns =
		period_stretch(interval_ns, max64(needed_ns(sync, slowest), sync->setup.needed_ns));
	if (sync->setup.exact ? !fit_exactly(sync, interval_ns, period_ns)
			      : keep_period(sync, interval_ns))
		return;
	sync->period_ns = period_ns;
	begin_running(sync, interval_ns, needed_ns(sync, slowest) > interval_ns ? slowest : NULL);
}

void start_consider(struct sync *sync)
{
	int64_t known_ns = longest_known_ns(sync);
	struct sync_collector *silent = NULL;
	bool any_usable = false;

	sync->learning_changed = false;
	sync->learning_due_ns = NEVER;
	FOR_EACH_COLLECTOR (collector, sync) {
		int64_t until_ns = wait_for(sync, collector, known_ns);

		if (until_ns)
			sync->learning_due_ns = min64(sync->learning_due_ns, until_ns);
		if (collector->status == STATUS_SILENT &&
		    (!silent || collector->process.writes > silent->process.writes))
			silent = collector;
		any_usable |=
			collector->status == STATUS_LIVE || collector->status == STATUS_LEARNING;
	}
	if (sync->learning_due_ns < NEVER || sync->state != SYNC_LEARNING)
		return;
	if (any_usable) {
		choose_period(sync);
		return;
	}
	if (silent)
		emit_notice(sync, silent, NOTICE_ALL_SILENT, sync->now_ns - sync->began_ns,
			    silent->process.writes);
	else
		emit_notice(sync, NULL, NOTICE_ALL_ENDED, 0, 0);
	run_change(sync, SYNC_FAILED);
}
