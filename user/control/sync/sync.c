#include "control/sync/sync.h"

#include <string.h>

#include "base/memory.h"
#include "control/sync/internal.h"

/* The two clocks are read one after the other, so their difference wobbles by less than this. */
#define STEP_LEAST_NS (20 * US)
#define INTERRUPT_PATIENCE_NS (400 * MS)
/* After a stall, up to this many misses are reported one by one; past it, the barriers are skipped.
 */
#define STALL_MISSES_MAX 400

struct sync *sync_new(const struct sync_setup *setup, const struct sync_output *output,
		      int64_t now_ns, int64_t wall_offset_ns)
{
	size_t size = sizeof(struct sync) + (size_t)setup->count * sizeof(struct member);
	struct sync *sync = xcalloc(1, size);

	/* Touches every page now, so that none faults at a barrier. */
	explicit_bzero(sync, size);
	sync->setup = *setup;
	sync->setup.collectors = NULL;
	sync->output = *output;
	sync->now_ns = sync->began_ns = now_ns;
	sync->expected_ns = sync->give_up_ns = NEVER;
	sync->learning_changed = true;
	sync->wall_offset_ns = wall_offset_ns;
	sync->ledger.first_measured = sync->ledger.last = sync->ledger.lock_deadline_ns = NEVER;
	sync->due_ns = xcalloc((size_t)setup->count, sizeof(int64_t));
	sync->ranks = xcalloc((size_t)setup->count, sizeof(struct member *));
	FOR_EACH_MEMBER (member, sync) {
		member->index = (int)(member - sync->members);
		sync->ranks[member->index] = member;
		member->setup = setup->collectors[member->index];
		member->by_wake = member->setup.align == ALIGN_WAKE &&
				  !(setup->watch_only && member->setup.drive == DRIVE_HOLD);
		member->boost_ns = member->unboost_ns = member->reboost_ns = NEVER;
		member->launched_ns = now_ns;
		member->fresh = true;
		learn_begin(sync, member);
	}
	return sync;
}

void sync_free(struct sync *sync)
{
	if (!sync)
		return;
	free(sync->due_ns);
	free(sync->ranks);
	free(sync);
}

static void refresh(struct sync *sync, const struct member *member)
{
	sync->due_ns[member->index] = min64(drive_due_ns(member), sample_due_ns(sync, member));
}

static void refresh_all(struct sync *sync)
{
	FOR_EACH_MEMBER (member, sync)
		refresh(sync, member);
}

static bool is_over(const struct sync *sync)
{
	return sync->state == SYNC_DONE || sync->state == SYNC_FAILED;
}

/* Reports every barrier up to a time as it stands. Nothing is held afterwards. */
static void abandon_until(struct sync *sync, int64_t time_ns)
{
	int64_t last = ledger_last_begun(sync, time_ns);

	FOR_EACH_MEMBER (member, sync)
		sample_abandon(sync, member, last);
	ledger_flush(sync, last);
}

static void replan_all(struct sync *sync)
{
	FOR_EACH_MEMBER (member, sync) {
		/* One that is held stays so: to let it go now could itself make it sample. */
		if (member->plan.step == STEP_HELD || member->plan.step == STEP_RELEASED ||
		    member->sampling)
			continue;
		member->boost_ns = NEVER;
		plan_next(sync, member);
	}
	refresh_all(sync);
}

static void step_clock(struct sync *sync, int64_t wall_offset_ns)
{
	int64_t step_ns = wall_offset_ns - sync->wall_offset_ns;
	bool is_jump = sync->state == SYNC_RUNNING && abs64(step_ns) > sync->period_ns / 4;
	int64_t first = 0;

	if (is_jump)
		abandon_until(sync, min64(sync->now_ns, sync->expected_ns));
	sync->wall_offset_ns = wall_offset_ns;
	if (is_jump) {
		first = barrier_from(sync, sync->now_ns + sync->period_ns / 2, 1);
		sync->epoch += first < sync->ledger.to_close;
	}
	emit(sync, NULL,
	     (struct event){
		     .type = EVENT_CLOCK,
		     .clock = {wall_offset_ns, step_ns, sync->epoch, NO_DURATION},
	     });
	if (is_jump) {
		start_barriers(sync, first);
		refresh_all(sync);
		return;
	}
	FOR_EACH_MEMBER (member, sync)
		if (member->plan.step == STEP_HELD && member->plan.barrier != NO_BARRIER)
			member->plan.release_ns -= step_ns;
	replan_all(sync);
}

static void survive_stall(struct sync *sync)
{
	int64_t stall_ns = sync->now_ns - sync->expected_ns;
	int64_t barriers = stall_ns / sync->period_ns;
	bool skips = barriers > 2 && barriers * (sync->setup.count + 1) > STALL_MISSES_MAX;

	emit_notice(sync, NULL, NOTICE_STALLED, stall_ns, skips ? barriers : 0);
	if (!skips)
		return;
	abandon_until(sync, sync->expected_ns);
	start_barriers(sync, barrier_from(sync, sync->now_ns + sync->period_ns / 2, 1));
	refresh_all(sync);
}

void sync_wake(struct sync *sync, int64_t now_ns, int64_t wall_offset_ns)
{
	sync->now_ns = now_ns;
	if (is_over(sync))
		return;
	if (abs64(wall_offset_ns - sync->wall_offset_ns) >= STEP_LEAST_NS)
		step_clock(sync, wall_offset_ns);
	else if (sync->state == SYNC_RUNNING &&
		 now_ns - sync->expected_ns > max64(sync->period_ns / 2, 100 * MS))
		survive_stall(sync);
	sync->expected_ns = NEVER;
}

void sync_launched(struct sync *sync, int collector)
{
	struct member *member = &sync->members[collector];

	member->launched_ns = sync->now_ns;
	member->instant_ns = 0;
	member->fresh = true;
	if (member->stage != STAGE_READY || member->status == STATUS_LEARNING)
		learn_begin(sync, member);
	emit_status(sync, member, STATUS_LEARNING);
	if (!member->sampling && !is_over(sync))
		plan_next(sync, member);
	refresh(sync, member);
}

void sync_wrote(struct sync *sync, int collector, int64_t time_ns, int64_t pid, int64_t size)
{
	if (is_over(sync))
		return;
	sync->now_ns = max64(sync->now_ns, time_ns);
	sample_write(sync, &sync->members[collector], time_ns, pid, size);
	refresh(sync, &sync->members[collector]);
}

void sync_parked(struct sync *sync, int collector)
{
	struct member *member = &sync->members[collector];

	member->parked = true;
	if (member->status == STATUS_LEARNING && member->setup.drive == DRIVE_GATE)
		emit_status(sync, member, STATUS_LIVE);
	refresh(sync, member);
}

void sync_slept_twice(struct sync *sync, int collector)
{
	if (!is_over(sync))
		drive_distrust_gate(sync, &sync->members[collector]);
}

void sync_exited(struct sync *sync, int collector, int64_t status)
{
	struct member *exited = &sync->members[collector];
	bool redriven = exited->status == STATUS_LEARNING &&
			exited->noticed & 1U << NOTICE_REDRIVEN &&
			exited->launched_ns < exited->learning_ns;

	if (is_over(sync))
		return;
	sample_exit(sync, exited, status);
	refresh(sync, exited);
	/* The run waits for one that is about to be launched again, but not for ever. */
	if (sync->state == SYNC_LEARNING && (redriven || exited->setup.restarts))
		emit_status(sync, exited, STATUS_LEARNING);
	FOR_EACH_MEMBER (member, sync)
		if (member->status != STATUS_DEAD || member->setup.restarts)
			return;
	if (sync->state == SYNC_RUNNING && sync->give_up_ns == NEVER) {
		emit_notice(sync, NULL, NOTICE_ALL_ENDED, sync->ledger.first_measured < NEVER, 0);
		abandon_until(sync, sync->now_ns);
		ledger_end(sync, sync->ledger.first_measured < NEVER ? SYNC_DONE : SYNC_FAILED);
	}
}

static struct member *most_urgent(struct sync *sync)
{
	int urgent = 0;

	for (int i = 1; i < sync->setup.count; i++)
		if (sync->due_ns[i] < sync->due_ns[urgent])
			urgent = i;
	return &sync->members[urgent];
}

static int64_t act_on_run(struct sync *sync)
{
	int64_t last = sync->ledger.last;
	int64_t due_ns = NEVER;

	while (sync->state == SYNC_LEARNING &&
	       (sync->learning_changed || sync->learning_due_ns <= sync->now_ns)) {
		start_consider(sync);
		refresh_all(sync);
	}
	if (sync->state == SYNC_LEARNING)
		return sync->learning_due_ns;
	if (sync->state == SYNC_RUNNING && sync->give_up_ns <= sync->now_ns)
		abandon_until(sync, sync->now_ns);
	if (sync->state == SYNC_RUNNING)
		due_ns = min64(ledger_act(sync), sync->give_up_ns);
	if (sync->ledger.last != last)
		refresh_all(sync);
	return due_ns;
}

int64_t sync_act(struct sync *sync)
{
	struct member *member = most_urgent(sync);
	int64_t run_due_ns;

	for (; !is_over(sync) && sync->due_ns[member->index] <= sync->now_ns;
	     member = most_urgent(sync)) {
		drive_act(sync, member);
		sample_act(sync, member);
		refresh(sync, member);
	}
	run_due_ns = act_on_run(sync);
	if (is_over(sync)) {
		FOR_EACH_MEMBER (each, sync)
			drive_cancel(sync, each);
		return NEVER;
	}
	member = most_urgent(sync);
	sync->expected_ns = max64(min64(sync->due_ns[member->index], run_due_ns), sync->now_ns);
	sync->next_is_release =
		member->plan.step != STEP_IDLE && member->plan.release_ns == sync->expected_ns;
	return sync->expected_ns;
}

static void end_at(struct sync *sync, int64_t last)
{
	sync->ledger.last = min64(sync->ledger.last, last);
	sync->ledger.lock_deadline_ns = NEVER;
	FOR_EACH_MEMBER (member, sync) {
		if (member->plan.barrier > sync->ledger.last || member->plan.barrier == NO_BARRIER)
			drive_cancel(sync, member);
		if (member->sampling && member->sample.barrier > sync->ledger.last) {
			member->sample.role = ROLE_PARTING;
			member->sample.barrier = NO_BARRIER;
		}
	}
	refresh_all(sync);
}

void sync_finish(struct sync *sync, int64_t time_ns)
{
	if (sync->state == SYNC_RUNNING)
		end_at(sync, barrier_from(sync, time_ns, 1));
}

void sync_interrupt(struct sync *sync)
{
	sync->give_up_ns = min64(sync->give_up_ns, sync->now_ns + INTERRUPT_PATIENCE_NS);
	if (sync->state == SYNC_RUNNING)
		end_at(sync, ledger_last_begun(sync, sync->now_ns));
	else if (sync->state == SYNC_LEARNING)
		sync->state = SYNC_DONE;
}

void sync_pause(struct sync *sync, bool paused)
{
	sync->paused = paused;
	FOR_EACH_MEMBER (member, sync) {
		drive_cancel(sync, member);
		/* A probe that was cut short, or a rhythm seen through a pause, would mislead. */
		if (member->stage != STAGE_READY && member->status != STATUS_DEAD) {
			member->plan.step = STEP_IDLE;
			learn_begin(sync, member);
		}
	}
	replan_all(sync);
}

enum sync_state sync_state(const struct sync *sync)
{
	return sync->state;
}

bool sync_next_is_release(const struct sync *sync)
{
	return sync->next_is_release;
}

int64_t sync_undisturbed_until_ns(const struct sync *sync)
{
	return sync->attentive_until_ns > sync->now_ns ? 0 : sync->brief_until_ns;
}

int64_t sync_barrier_after(const struct sync *sync, int64_t time_ns)
{
	return sync->period_ns ? barrier_ns(sync, barrier_from(sync, time_ns + 1, 1)) : NEVER;
}

int64_t sync_boost_budget_ns(const struct sync *sync)
{
	return min64(clamp64(likely_period_ns(sync) / 10, 2 * MS, 25 * MS) + crowd_ns(sync),
		     likely_period_ns(sync) / 4);
}

struct sleep_bounds sync_long_sleep(const struct sync *sync, int collector)
{
	const struct member *member = &sync->members[collector];
	const struct rhythm *rhythm = &member->rhythm;

	return (struct sleep_bounds){
		max64(stride_ns(sync, member) / 4,
		      max64(rhythm->pause_ns * 9 / 8, rhythm->shortest_rest_ns / 3)),
		rhythm->cycles > 0 ? rhythm->longest_ns * 9 / 8 : NEVER,
	};
}
