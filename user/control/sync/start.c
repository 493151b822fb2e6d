#include "control/sync/internal.h"
#include "control/sync/period.h"

#define PATIENCE_PERIODS 15
/* A collector that is quiet for this many of the others' cycles is not waited for. */
#define QUIET_CYCLES 6
/* A kick that comes before the tool has its handler is not sent, so give it time to start. */
#define KICK_SETTLE_NS (200 * MS)

static bool is_learned(const struct member *member)
{
	return member->setup.drive == DRIVE_HOLD && member->stage == STAGE_READY &&
	       member->status == STATUS_LIVE;
}

static int64_t longest_known_ns(const struct sync *sync)
{
	int64_t longest_ns = 0;

	FOR_EACH_MEMBER (member, sync) {
		if (is_learned(member))
			longest_ns = max64(longest_ns, member->rhythm.longest_ns);
		else if (member->setup.drive != DRIVE_HOLD && member->status != STATUS_DEAD)
			longest_ns = max64(longest_ns, likely_period_ns(sync));
	}
	return longest_ns;
}

/* When to stop waiting for a member that has not shown its rhythm, or its gate. */
static int64_t give_up_ns(const struct sync *sync, const struct member *member, int64_t known_ns)
{
	int64_t scale_ns =
		max64(max64(stride_ns(sync, member), member->setup.nominal_ns), known_ns);
	int64_t heard_ns = max64(member->last_ns, member->learning_ns);
	int64_t quiet_ns;

	for (int i = 1; i < member->log.count; i++)
		scale_ns = max64(scale_ns, member->log.bursts[i].first_ns -
						   member->log.bursts[i - 1].last_ns);
	quiet_ns = known_ns ? max64(QUIET_CYCLES * scale_ns, 2 * SECOND + 100 * crowd_ns(sync))
			    : max64(PATIENCE_PERIODS * scale_ns, 5 * SECOND);
	/* One that never pauses, or keeps being launched again, is not waited for without end. */
	return min64(heard_ns + quiet_ns, sync->began_ns + quiet_ns + PATIENCE_PERIODS * scale_ns);
}

static void give_up(struct sync *sync, struct member *member)
{
	if (member->setup.drive == DRIVE_GATE && member->writes > 0) {
		int64_t cycle_ns = max64(member->rhythm.longest_ns, member->setup.nominal_ns);

		emit_notice(sync, member, NOTICE_CANT_BE_EXACT, cycle_ns,
			    period_stretch(likely_period_ns(sync),
					   cycle_ns + period_spare_ns(cycle_ns)));
		sync->state = SYNC_FAILED;
	} else if (member->setup.drive != DRIVE_HOLD || !learn_hurry(sync, member)) {
		emit_status(sync, member, STATUS_SILENT);
	}
}

/* Returns until when the run has to wait for a member: 0 if it does not. */
static int64_t wait_for(struct sync *sync, struct member *member, int64_t known_ns)
{
	int64_t until_ns;

	if (member->status != STATUS_LEARNING || member->setup.drive == DRIVE_POLL)
		return 0;
	if (member->setup.drive == DRIVE_KICK) {
		until_ns = member->learning_ns + KICK_SETTLE_NS;
		return until_ns > sync->now_ns ? until_ns : 0;
	}
	until_ns = give_up_ns(sync, member, known_ns);
	if (sync->setup.lock_timeout_ns)
		until_ns = min64(until_ns, sync->began_ns + sync->setup.lock_timeout_ns);
	/* Samples that come and go past a gate show that its sleep is not one that a gate sees. */
	if (member->setup.drive == DRIVE_GATE && member->writes > 0 && member->rhythm.cycles > 0)
		until_ns = min64(until_ns,
				 member->learning_ns + 3 * member->rhythm.longest_ns + SECOND);
	if (until_ns > sync->now_ns)
		return until_ns;
	give_up(sync, member);
	return 0;
}

static int64_t choose_interval(const struct sync *sync)
{
	int64_t interval_ns = sync->setup.assumed_ns;

	if (sync->setup.interval_ns)
		return sync->setup.interval_ns;
	FOR_EACH_MEMBER (member, sync) {
		int64_t own_ns = member->rhythm.shortest_ns / member->setup.every;

		if (!is_learned(member) || member->setup.nominal_ns)
			continue;
		interval_ns =
			max64(interval_ns,
			      member->timer == TIMER_ABSOLUTE ? own_ns : period_nominal_of(own_ns));
	}
	return interval_ns ? interval_ns : SECOND;
}

/* The least period that a hold can fit a member to. */
static int64_t needed_ns(const struct sync *sync, const struct member *member)
{
	int64_t cycle_ns = member->rhythm.longest_ns;

	if (!is_learned(member) || sync->setup.watch_only)
		return 0;
	if (member->timer != TIMER_ABSOLUTE)
		cycle_ns += period_spare_ns(cycle_ns);
	return ceil_div(cycle_ns, member->setup.every);
}

static void redrive(struct sync *sync, struct member *member)
{
	drive_cancel(sync, member);
	member->setup.drive = member->setup.fallback;
	member->timer = TIMER_UNKNOWN;
	member->lags = (struct lags){0};
	member->writes = 0;
	emit_notice(sync, member, NOTICE_REDRIVEN, member->rhythm.longest_ns, member->setup.drive);
	emit_status(sync, member, STATUS_LEARNING);
	learn_begin(sync, member);
	emit_order(sync, member, ORDER_REDRIVE);
}

/* Returns whether every member fits as it is. */
static bool fit_exactly(struct sync *sync, int64_t interval_ns, int64_t period_ns)
{
	FOR_EACH_MEMBER (member, sync) {
		const struct rhythm *rhythm = &member->rhythm;

		if (needed_ns(sync, member) > interval_ns &&
		    (member->setup.fallback == DRIVE_HOLD ||
		     rhythm->cycle_ns - rhythm->rest_ns >= interval_ns * member->setup.every)) {
			emit_notice(sync, member, NOTICE_CANT_BE_EXACT, rhythm->longest_ns,
				    period_ns);
			sync->state = SYNC_FAILED;
			return false;
		}
	}
	/* The others would otherwise choose again, from fewer cycles. */
	sync->setup.interval_ns = interval_ns;
	FOR_EACH_MEMBER (member, sync)
		if (needed_ns(sync, member) > interval_ns)
			redrive(sync, member);
	return period_ns == interval_ns;
}

void start_barriers(struct sync *sync, int64_t first)
{
	sync->first_barrier = first;
	ledger_begin(sync, first);
	FOR_EACH_MEMBER (member, sync) {
		member->owed = ceil_div(first, member->setup.every) * member->setup.every;
		member->judged = first - 1;
		if (!member->sampling && member->stage == STAGE_READY)
			plan_next(sync, member);
	}
}

/* Collectors that are seldom due, and corrections that are spread out, need longer to lock. */
static int64_t lock_patience(const struct sync *sync)
{
	int64_t periods = PATIENCE_PERIODS;

	FOR_EACH_MEMBER (member, sync)
		if (member->setup.drive == DRIVE_HOLD)
			periods = max64(periods, 3 * member->setup.every);
	return periods +
	       (sync->setup.max_delay_ns ? 2 * sync->period_ns / sync->setup.max_delay_ns : 0);
}

static void begin_running(struct sync *sync, int64_t interval_ns, const struct member *cause)
{
	int64_t soonest_ns = max64(sync->now_ns + 2 * MS + crowd_ns(sync),
				   sync->began_ns + sync->setup.first_barrier_ns);
	int64_t first;

	sync->state = SYNC_RUNNING;
	sync->offset_ns = floor_mod(sync->setup.offset_ns, sync->period_ns);
	emit(sync, sync->period_ns > interval_ns ? cause : NULL,
	     (struct event){
		     .type = EVENT_PERIOD,
		     .period = {sync->period_ns, interval_ns, sync->offset_ns},
	     });
	first = barrier_from(sync, soonest_ns + (sync->setup.watch_only ? sync->period_ns / 2 : 0),
			     1);
	FOR_EACH_MEMBER (member, sync) {
		if (is_learned(member) && member->setup.every == 1 && !sync->setup.watch_only)
			first = max64(first, plan_reachable(sync, member));
		if (member->status == STATUS_SILENT)
			emit_notice(sync, member, NOTICE_NO_RHYTHM, member->writes, 0);
	}
	sync->ledger.lock_deadline_ns =
		sync->setup.lock_timeout_ns
			? sync->began_ns + sync->setup.first_barrier_ns +
				  sync->setup.lock_timeout_ns
			: barrier_ns(sync, first + lock_patience(sync) - 1) + sync->period_ns / 2;
	start_barriers(sync, first);
}

static void choose_period(struct sync *sync)
{
	int64_t interval_ns = choose_interval(sync);
	const struct member *slowest = sync->members;
	int64_t period_ns;

	FOR_EACH_MEMBER (member, sync)
		if (needed_ns(sync, member) > needed_ns(sync, slowest))
			slowest = member;
	period_ns = period_stretch(interval_ns, needed_ns(sync, slowest));
	if (sync->setup.exact && !fit_exactly(sync, interval_ns, period_ns))
		return;
	sync->period_ns = period_ns;
	begin_running(sync, interval_ns, slowest);
}

void start_consider(struct sync *sync)
{
	int64_t known_ns = longest_known_ns(sync);
	struct member *silent = NULL;
	bool any_usable = false;

	sync->learning_changed = false;
	sync->learning_due_ns = NEVER;
	FOR_EACH_MEMBER (member, sync) {
		int64_t until_ns = wait_for(sync, member, known_ns);

		if (until_ns)
			sync->learning_due_ns = min64(sync->learning_due_ns, until_ns);
		if (member->status == STATUS_SILENT && (!silent || member->writes > silent->writes))
			silent = member;
		any_usable |= member->status == STATUS_LIVE || member->status == STATUS_LEARNING;
	}
	if (sync->learning_due_ns < NEVER || sync->state != SYNC_LEARNING)
		return;
	if (any_usable) {
		choose_period(sync);
		return;
	}
	if (silent)
		emit_notice(sync, silent, NOTICE_ALL_SILENT, sync->now_ns - sync->began_ns,
			    silent->writes);
	else
		emit_notice(sync, NULL, NOTICE_ALL_ENDED, 0, 0);
	sync->state = SYNC_FAILED;
}
