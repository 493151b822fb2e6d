#include "control/sync/assign.h"
#include "control/sync/internal.h"

#define SILENT_AFTER_MISSES 2
#define EMPTY_GATES_MAX 3
/* Output that never pauses is cut into pieces, so that each can be stored and counted. */
#define ENDLESS_NS (30 * SECOND)

static bool is_running_poll(const struct member *member)
{
	return member->setup.drive == DRIVE_POLL && member->plan.step == STEP_RELEASED;
}

static enum miss why_missed(const struct member *member)
{
	static const enum miss reasons[] = {
		[STATUS_LEARNING] = MISS_LEARNING,
		[STATUS_LIVE] = MISS_LATE,
		[STATUS_SILENT] = MISS_SILENT,
		[STATUS_DEAD] = MISS_DEAD,
	};

	return reasons[member->status];
}

static void miss(struct sync *sync, struct member *member, enum miss reason)
{
	ledger_miss(sync, member, member->owed, reason);
	member->owed += member->setup.every;
	member->misses_in_a_row++;
}

static void judge(struct sync *sync, struct member *member)
{
	const struct event_sample *sample = &member->sample;
	bool good = abs64(sample->error_ns) <= member->setup.tolerance_ns;

	while (member->owed < sample->barrier)
		miss(sync, member, why_missed(member));
	member->last_error_ns = sample->error_ns;
	if (member->setup.drive == DRIVE_POLL && member->status != STATUS_LIVE)
		ledger_judge(sync, member, sample->barrier, VERDICT_NONE);
	else
		ledger_judge(sync, member, sample->barrier,
			     member->coasting || sync->setup.watch_only ? VERDICT_NONE
			     : good                                     ? VERDICT_GOOD
									: VERDICT_BAD);
}

static void close_sample(struct sync *sync, struct member *member)
{
	struct event_sample *sample = &member->sample;
	int64_t counted_for = sample->barrier;

	if (sample->role != ROLE_BARRIER && sync->state == SYNC_RUNNING)
		counted_for = barrier_from(sync, sample->instant_ns, 1);
	member->sampling = false;
	sample->length_ns = member->last_ns - member->first_ns;
	sample->epoch = sync->epoch;
	sample->measured = sync->state == SYNC_RUNNING && ledger_is_measured(sync, counted_for);
	emit(sync, member, (struct event){.type = EVENT_SAMPLE, .sample = *sample});
	if (sample->role != ROLE_BARRIER)
		return;
	ledger_sample(sync, sample->barrier, sample->error_ns);
	member->owed = sample->barrier + member->setup.every;
	member->misses_in_a_row = 0;
}

static void open_tail(struct sync *sync, struct member *member, int64_t time_ns)
{
	struct rhythm *rhythm = &member->rhythm;
	int64_t rest_ns = member->setup.drive == DRIVE_HOLD ? rhythm->shortest_rest_ns
							    : stride_ns(sync, member);
	int64_t pause_ns = time_ns - member->last_ns;

	rhythm->gap_ns =
		max64(pause_ns + MS, min64(pause_ns * 3 / 2, (rhythm->pause_ns + rest_ns) / 2));
	emit_notice(sync, member, NOTICE_SAMPLE_SPLIT, rhythm->gap_ns, 0);
}

static void open_sample(struct sync *sync, struct member *member, int64_t time_ns)
{
	struct event_sample *sample = &member->sample;
	bool is_tail = place_is_tail(sync, member, time_ns);

	drive_ease(sync, member);
	*sample = (struct event_sample){
		.role = is_tail ? ROLE_EXTRA : ROLE_STARTUP,
		.barrier = NO_BARRIER,
		.instant_ns = time_ns,
		.window_ns = NO_DURATION,
		.lag_ns = NO_DURATION,
		.align = ALIGN_WRITE,
	};
	member->sampling = true;
	if (is_tail) {
		open_tail(sync, member, time_ns);
	} else {
		place_sample(sync, member, time_ns);
		if (member->stage == STAGE_PROBE || member->stage == STAGE_CONFIRM)
			learn_from_sample(sync, member, time_ns);
		if (member->instant_ns)
			sample->window_ns = sample->instant_ns - member->instant_ns;
		member->instant_ns = sample->instant_ns;
		member->first_ns = time_ns;
	}
	member->gap_ns = plan_gap_ns(sync, member);
	sync->leads_are_stale = true;
	member->fresh = false;
	if (sample->role == ROLE_BARRIER)
		judge(sync, member);
	if (member->setup.drive == DRIVE_POLL)
		return;
	member->plan.step = STEP_IDLE;
	if (member->stage == STAGE_READY && member->status != STATUS_DEAD &&
	    (member->setup.drive == DRIVE_HOLD || sample->role == ROLE_BARRIER))
		emit_status(sync, member, STATUS_LIVE);
}

static int64_t close_due_ns(const struct sync *sync, const struct member *member)
{
	if (!member->sampling || is_running_poll(member))
		return NEVER;
	if (member->stage == STAGE_WATCH)
		return member->sample.instant_ns + ENDLESS_NS;
	return min64(member->last_ns + member->gap_ns,
		     member->first_ns +
			     max64(2 * stride_ns(sync, member), 2 * member->rhythm.longest_ns));
}

void sample_write(struct sync *sync, struct member *member, int64_t time_ns, int64_t pid,
		  int64_t size)
{
	/* Only a caller that ran late lets a sample stay open until the next one. */
	bool overtaken = close_due_ns(sync, member) <= time_ns;

	if (overtaken) {
		member->sample.damage = member->stage == STAGE_WATCH ? DAMAGE_NONE : DAMAGE_MIXED;
		close_sample(sync, member);
	}
	if (!member->sampling) {
		emit_at(sync, member, time_ns,
			(struct event){.type = EVENT_WRITE, .write = {pid, size}});
		open_sample(sync, member, time_ns);
		if (overtaken && member->stage != STAGE_WATCH)
			member->sample.damage = DAMAGE_MIXED;
	}
	member->last_ns = max64(member->last_ns, time_ns);
	member->sample.writes++;
	member->writes++;
	if (member->stage == STAGE_WATCH)
		learn_from_write(sync, member, time_ns);
}

static int64_t miss_due_ns(const struct sync *sync, const struct member *member)
{
	int64_t stride = stride_ns(sync, member);
	const struct plan *plan = &member->plan;

	if (sync->state != SYNC_RUNNING || member->owed > sync->ledger.last)
		return NEVER;
	if (is_running_poll(member)) {
		/* The next one has to be started up and boosted before it is due. */
		int64_t until_next_ns = stride - min64(stride / 4, 10 * MS + crowd_ns(sync));
		int64_t timeout_ns =
			member->setup.timeout_ns ? member->setup.timeout_ns : until_next_ns;

		if (timeout_ns <= stride)
			timeout_ns = min64(timeout_ns, until_next_ns);
		return plan->released_ns + min64(timeout_ns, SYNC_EVERY_MAX * sync->period_ns);
	}
	if (member->sampling && member->sample.barrier == member->owed)
		return NEVER;
	if (plan->step == STEP_RELEASED && plan->barrier == member->owed)
		return barrier_ns(sync, member->owed) + stride * 9 / 10;
	/* Barriers are reported in order, so waiting for one that is not live would hold up all. */
	return barrier_ns(sync, member->owed) +
	       (member->status == STATUS_LIVE ? stride : sync->period_ns) / 2;
}

int64_t sample_due_ns(const struct sync *sync, const struct member *member)
{
	return min64(close_due_ns(sync, member), miss_due_ns(sync, member));
}

static void end_poll(struct sync *sync, struct member *member, bool succeeded, enum miss reason)
{
	int64_t barrier = member->plan.barrier;
	bool has_sample = succeeded && member->sampling;

	emit_status(sync, member, has_sample ? STATUS_LIVE : STATUS_SILENT);
	if (member->sampling && !succeeded) {
		member->sample.role = ROLE_FAILED;
		member->sample.barrier = NO_BARRIER;
		member->instant_ns = member->sample.window_ns < 0
					     ? 0
					     : member->instant_ns - member->sample.window_ns;
	}
	if (member->sampling)
		close_sample(sync, member);
	while (member->owed <= min64(barrier, sync->ledger.last))
		miss(sync, member, reason);
	member->plan.step = STEP_IDLE;
	drive_cancel(sync, member);
	plan_next(sync, member);
}

static void time_out(struct sync *sync, struct member *member)
{
	int64_t quiet_ns = sync->now_ns - max64(member->last_ns, member->launched_ns);

	if (member->status == STATUS_LIVE && member->misses_in_a_row + 1 >= SILENT_AFTER_MISSES &&
	    quiet_ns > 2 * max64(stride_ns(sync, member), member->rhythm.longest_ns) &&
	    member->plan.step != STEP_HELD)
		emit_status(sync, member, STATUS_SILENT);
	if (member->setup.drive == DRIVE_GATE && member->plan.step == STEP_RELEASED &&
	    member->parked && ++member->empty_gates == EMPTY_GATES_MAX)
		drive_distrust_gate(sync, member);
	miss(sync, member, why_missed(member));
	/* One that is held waits for its own timer: only its next sample tells when that is. */
	if (member->setup.drive != DRIVE_HOLD && !member->sampling &&
	    (member->plan.step == STEP_IDLE || member->plan.barrier < member->owed))
		plan_next(sync, member);
}

void sample_act(struct sync *sync, struct member *member)
{
	if (close_due_ns(sync, member) <= sync->now_ns) {
		if (member->stage == STAGE_READY && member->last_ns + member->gap_ns > sync->now_ns)
			member->sample.damage = DAMAGE_MIXED;
		close_sample(sync, member);
		plan_next(sync, member);
	} else if (miss_due_ns(sync, member) > sync->now_ns) {
		return;
	} else if (is_running_poll(member)) {
		emit_order(sync, member, ORDER_ABORT);
		end_poll(sync, member, false, MISS_TIMEOUT);
	} else {
		time_out(sync, member);
	}
}

void sample_exit(struct sync *sync, struct member *member, int64_t status)
{
	if (member->setup.drive == DRIVE_POLL) {
		if (is_running_poll(member))
			end_poll(sync, member, status == 0,
				 status == 0 ? MISS_SILENT : MISS_FAILED);
		return;
	}
	drive_cancel(sync, member);
	member->plan.step = STEP_IDLE;
	member->parked = false;
	if (member->sampling && status != 0 &&
	    member->last_ns + member->rhythm.pause_ns * 2 > sync->now_ns)
		member->sample.damage = DAMAGE_CUT;
	if (member->sampling)
		close_sample(sync, member);
	emit_status(sync, member, STATUS_DEAD);
}

void sample_abandon(struct sync *sync, struct member *member, int64_t last)
{
	bool polling = is_running_poll(member);

	drive_cancel(sync, member);
	if (polling)
		emit_order(sync, member, ORDER_ABORT);
	if (member->sampling && member->sample.role == ROLE_BARRIER) {
		member->sample.role = polling ? ROLE_FAILED : ROLE_EXTRA;
		member->sample.barrier = NO_BARRIER;
	}
	if (member->sampling && polling)
		close_sample(sync, member);
	if (member->stage == STAGE_READY)
		member->plan.step = STEP_IDLE;
	while (member->owed <= last)
		miss(sync, member, polling ? MISS_TIMEOUT : why_missed(member));
}
