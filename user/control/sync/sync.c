#include "control/sync/sync.h"

#include <string.h>

#include "base/memory.h"
#include "control/sync/internal.h"

/* The two clocks are read one after the other, so their difference wobbles by less than this. */
#define STEP_LEAST_NS (20 * US)
/* After Ctrl-C, samples in progress get this long to finish, which a user hardly notices. */
#define INTERRUPT_PATIENCE_NS (400 * MS)
/* A barrier that is nearer than this is waited for, since a release for it may be under way. */
#define EARLY_LEAST_NS (5 * MS)
/*
 * A smaller step of the clock is corrected like any other error. A larger one restarts the
 * barriers.
 */
#define JUMP_LEAST_NS(period_ns) ((period_ns) / 4)
/* If the timing loop is this late, it has lost a barrier, and more than a busy machine explains. */
#define STALL_LEAST_NS(period_ns) max64((period_ns) / 2, 100 * MS)
/* A stall's misses are reported one by one, unless both the barriers and the misses are many. */
#define STALL_BARRIERS_MAX 2
#define STALL_MISSES_MAX 400
/* A boost's budget is enough for a sample, and a small part of the period even in a crowd. */
#define BOOST_BUDGET_NS(period_ns) clamp64((period_ns) / 10, 2 * MS, 25 * MS)
#define BOOST_BUDGET_MAX_NS(period_ns) ((period_ns) / 4)
/*
 * The sleep between samples is a good part of the stride, and of the rest that was seen. It is
 * clearly longer than a pause inside a sample, and not clearly longer than a cycle.
 */
#define SLEEP_LEAST_NS(stride_ns, rest_ns) max64((stride_ns) / 4, (rest_ns) / 3)
#define CLEARLY_LONGER_NS(length_ns) ((length_ns)*9 / 8)

struct sync *sync_new(const struct sync_setup *setup, const struct sync_output *output,
		      int64_t now_ns, int64_t wall_offset_ns)
{
	size_t size = sizeof(struct sync) + (size_t)setup->count * sizeof(struct sync_collector);
	struct sync *sync = xcalloc(1, size);

	/* Touches every page now, so that none faults at a barrier. */
	explicit_bzero(sync, size);
	sync->setup = *setup;
	sync->setup.collectors = NULL;
	sync->output = *output;
	sync->now_ns = sync->began_ns = now_ns;
	sync->expected_ns = sync->give_up_ns = sync->spot_check_since_ns = NEVER;
	sync->learning_changed = true;
	sync->wall_offset_ns = wall_offset_ns;
	sync->barriers.first_measured = sync->barriers.last = sync->barriers.lock_deadline_ns =
		NEVER;
	sync->due_ns = xcalloc((size_t)setup->count, sizeof(int64_t));
	sync->ranks = xcalloc((size_t)setup->count, sizeof(struct sync_collector *));
	FOR_EACH_COLLECTOR (collector, sync) {
		collector->index = (int)(collector - sync->collectors);
		sync->ranks[collector->index] = collector;
		collector->setup = setup->collectors[collector->index];
		reading_begin(sync, collector);
		collector->spot.begin_ns = collector->vetting.due_ns = NEVER;
		collector->boost.begin_ns = collector->boost.end_ns = collector->boost.again_ns =
			NEVER;
		collector->process.launched_ns = now_ns;
		collector->process.fresh = true;
		learn_begin(sync, collector);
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

void refresh_due(struct sync *sync, const struct sync_collector *collector)
{
	sync->due_ns[collector->index] =
		min64(min64(orders_due_ns(collector), spot_due_ns(sync, collector)),
		      min64(sample_due_ns(sync, collector), passive_due_ns(sync, collector)));
}

static void refresh_all(struct sync *sync)
{
	FOR_EACH_COLLECTOR (collector, sync)
		refresh_due(sync, collector);
}

static bool is_over(const struct sync *sync)
{
	return sync->state == SYNC_DONE || sync->state == SYNC_FAILED;
}

/* Reports every barrier up to a time as it stands. Nothing is held afterwards. */
static void abandon_until(struct sync *sync, int64_t time_ns)
{
	int64_t last = barriers_last_begun(sync, time_ns);

	FOR_EACH_COLLECTOR (collector, sync)
		sample_abandon(sync, collector, last);
	barriers_flush(sync, last);
}

static void replan_all(struct sync *sync)
{
	FOR_EACH_COLLECTOR (collector, sync) {
		/* A held collector stays held, since releasing it now could make it sample. */
		if (collector->step == STEP_HELD || collector->step == STEP_RELEASED ||
		    collector->sampling.is_open)
			continue;
		collector->boost.begin_ns = NEVER;
		plan_next(sync, collector);
	}
	refresh_all(sync);
}

static void step_clock(struct sync *sync, int64_t wall_offset_ns)
{
	int64_t step_ns = wall_offset_ns - sync->wall_offset_ns;
	bool is_jump =
		sync->state == SYNC_RUNNING && abs64(step_ns) > JUMP_LEAST_NS(sync->period_ns);
	int64_t first = 0;

	if (is_jump)
		abandon_until(sync, min64(sync->now_ns, sync->expected_ns));
	sync->wall_offset_ns = wall_offset_ns;
	if (is_jump) {
		first = barrier_in_reach(sync);
		sync->epoch += first < sync->barriers.to_close;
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
	FOR_EACH_COLLECTOR (collector, sync) {
		if (collector->step != STEP_HELD || collector->plan.barrier == NO_BARRIER)
			continue;
		collector->plan.release_ns -= step_ns;
		collector->plan.aimed_ns -= step_ns;
	}
	replan_all(sync);
}

static void survive_stall(struct sync *sync)
{
	int64_t stall_ns = sync->now_ns - sync->expected_ns;
	int64_t passed = stall_ns / sync->period_ns;
	bool skips =
		passed > STALL_BARRIERS_MAX && passed * (sync->setup.count + 1) > STALL_MISSES_MAX;

	emit_notice(sync, NULL, NOTICE_STALLED, stall_ns, skips ? passed : 0);
	if (!skips)
		return;
	abandon_until(sync, sync->expected_ns);
	start_barriers(sync, barrier_in_reach(sync));
	refresh_all(sync);
}

void sync_wake(struct sync *sync, int64_t now_ns, int64_t wall_offset_ns)
{
	sync->now_ns = now_ns;
	sync->was_stalled = now_ns - sync->expected_ns > STALL_LEAST_NS(likely_period_ns(sync));
	if (is_over(sync))
		return;
	if (abs64(wall_offset_ns - sync->wall_offset_ns) >= STEP_LEAST_NS)
		step_clock(sync, wall_offset_ns);
	else if (sync->state == SYNC_RUNNING && sync->was_stalled)
		survive_stall(sync);
	sync->expected_ns = NEVER;
}

void sync_launched(struct sync *sync, int index)
{
	struct sync_collector *collector = &sync->collectors[index];

	collector->process.launched_ns = sync->now_ns;
	collector->sampling.instant_ns = 0;
	collector->process.fresh = true;
	collector->reading.coming = (struct reads){0};
	collector->copies.are_new = false;
	if (collector->stage != STAGE_READY || collector->status == STATUS_LEARNING) {
		learn_begin(sync, collector);
		presume_begin(sync, collector);
	}
	status_change(sync, collector, is_passive(collector) ? STATUS_LIVE : STATUS_LEARNING);
	if (!collector->sampling.is_open && !is_over(sync))
		plan_next(sync, collector);
	refresh_due(sync, collector);
}

void sync_wrote(struct sync *sync, int index, int64_t time_ns, int64_t pid, int64_t size)
{
	if (is_over(sync))
		return;
	sync->now_ns = max64(sync->now_ns, time_ns);
	sample_write(sync, &sync->collectors[index], time_ns, pid, size);
	refresh_due(sync, &sync->collectors[index]);
}

void sync_wrote_unheard(struct sync *sync, int index)
{
	if (is_over(sync))
		return;
	sample_write_unheard(sync, &sync->collectors[index]);
	refresh_due(sync, &sync->collectors[index]);
}

void sync_has_read(struct sync *sync, int index, const struct sync_read *read)
{
	if (!is_over(sync) && !is_passive(&sync->collectors[index]))
		reading_note_read(sync, &sync->collectors[index], read);
}

void sync_slept(struct sync *sync, int index, int64_t time_ns, int64_t until_ns)
{
	sync->now_ns = max64(sync->now_ns, time_ns);
	sleeps_note_sleep(sync, &sync->collectors[index], time_ns, until_ns);
	refresh_due(sync, &sync->collectors[index]);
}

void sync_was_blind(struct sync *sync, int64_t time_ns)
{
	sync->blind_ns = time_ns;
}

void sync_spot_check_began(struct sync *sync, int64_t time_ns)
{
	sync->spot_check_since_ns = sync->spot_checks > 0 ? time_ns : NEVER;
}

void sync_parked(struct sync *sync, int index)
{
	struct sync_collector *collector = &sync->collectors[index];

	if (ends_by_exiting(collector))
		collector->reading.coming = (struct reads){0};
	collector->process.parked = true;
	if (collector->status == STATUS_LEARNING && is_in_process(collector)) {
		presume_begin(sync, collector);
		plan_next(sync, collector);
	}
	if (collector->status == STATUS_LEARNING &&
	    (parks_in_sleep(collector) || is_in_process(collector)))
		status_change(sync, collector, STATUS_LIVE);
	refresh_due(sync, collector);
}

void sync_slept_twice(struct sync *sync, int index)
{
	if (!is_over(sync))
		orders_distrust_gate(sync, &sync->collectors[index]);
}

void sync_fetched(struct sync *sync, int index, int64_t began_ns, int64_t ended_ns,
		  int64_t window_ns)
{
	reading_note_fetch(&sync->collectors[index], began_ns, ended_ns, window_ns);
}

void sync_exited(struct sync *sync, int index, int64_t status)
{
	struct sync_collector *exited = &sync->collectors[index];
	bool redriven = exited->status == STATUS_LEARNING &&
			exited->noticed & 1U << NOTICE_REDRIVEN &&
			exited->process.launched_ns < exited->learning.since_ns;

	if (is_over(sync))
		return;
	sample_exit(sync, exited, status);
	refresh_due(sync, exited);
	/* The run waits for one that is about to be launched again, but not for ever. */
	if (sync->state == SYNC_LEARNING && (redriven || exited->setup.restarts))
		status_change(sync, exited, STATUS_LEARNING);
	FOR_EACH_COLLECTOR (collector, sync)
		if (collector->status != STATUS_DEAD || collector->setup.restarts)
			return;
	if (sync->state == SYNC_RUNNING && sync->give_up_ns == NEVER) {
		emit_notice(sync, NULL, NOTICE_ALL_ENDED, sync->barriers.first_measured < NEVER, 0);
		abandon_until(sync, sync->now_ns);
		run_change(sync, sync->barriers.first_measured < NEVER ? SYNC_DONE : SYNC_FAILED);
	}
}

static struct sync_collector *most_urgent(struct sync *sync)
{
	int urgent = 0;

	for (int i = 1; i < sync->setup.count; i++)
		if (sync->due_ns[i] < sync->due_ns[urgent])
			urgent = i;
	return &sync->collectors[urgent];
}

static int64_t act_on_run(struct sync *sync)
{
	int64_t last = sync->barriers.last;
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
		due_ns = min64(barriers_act(sync), sync->give_up_ns);
	if (sync->barriers.last != last)
		refresh_all(sync);
	return due_ns;
}

int64_t sync_act(struct sync *sync)
{
	struct sync_collector *collector = most_urgent(sync);
	int64_t run_due_ns;

	for (; !is_over(sync) && sync->due_ns[collector->index] <= sync->now_ns;
	     collector = most_urgent(sync)) {
		passive_act(sync, collector);
		spot_act(sync, collector);
		orders_act(sync, collector);
		sample_act(sync, collector);
		refresh_due(sync, collector);
	}
	run_due_ns = act_on_run(sync);
	if (is_over(sync)) {
		FOR_EACH_COLLECTOR (each, sync) {
			orders_cancel(sync, each);
			if (is_passive(each))
				passive_close(sync, each);
		}
		return NEVER;
	}
	collector = most_urgent(sync);
	sync->expected_ns = max64(min64(sync->due_ns[collector->index], run_due_ns), sync->now_ns);
	sync->next_is_release =
		collector->step != STEP_IDLE && collector->plan.release_ns == sync->expected_ns;
	return sync->expected_ns;
}

static void end_at(struct sync *sync, int64_t last)
{
	sync->barriers.last = min64(sync->barriers.last, last);
	sync->barriers.lock_deadline_ns = NEVER;
	FOR_EACH_COLLECTOR (collector, sync) {
		if (collector->plan.barrier > last_barrier_of(sync, collector) ||
		    collector->plan.barrier == NO_BARRIER)
			orders_cancel(sync, collector);
		if (collector->sampling.is_open &&
		    collector->sampling.sample.barrier > sync->barriers.last) {
			collector->sampling.sample.role = ROLE_PARTING;
			collector->sampling.sample.barrier = NO_BARRIER;
		}
	}
	refresh_all(sync);
}

void sync_finish(struct sync *sync, int64_t time_ns)
{
	int64_t last, early_ns;

	if (sync->state != SYNC_RUNNING)
		return;
	last = barrier_from(sync, time_ns, 1);
	if (sync->setup.has_short_rows)
		last = max64(last, sync->first_barrier);
	early_ns = barrier_ns(sync, last) - max64(time_ns, sync->now_ns);
	if (!sync->setup.has_short_rows || last >= sync->barriers.last ||
	    early_ns < EARLY_LEAST_NS) {
		end_at(sync, last);
		return;
	}
	sync->barriers.early_ns = early_ns;
	end_at(sync, last);
	barriers_recount(sync, last);
	replan_all(sync);
}

void sync_interrupt(struct sync *sync)
{
	int64_t last;

	sync->give_up_ns = min64(sync->give_up_ns, sync->now_ns + INTERRUPT_PATIENCE_NS);
	if (sync->state == SYNC_LEARNING)
		run_change(sync, SYNC_DONE);
	if (sync->state != SYNC_RUNNING)
		return;
	last = barriers_last_begun(sync, sync->now_ns);
	/* A short last row whose time has come is finished. */
	if (sync->barriers.early_ns > 0 && barrier_ns(sync, sync->barriers.last) <= sync->now_ns)
		last = sync->barriers.last;
	else
		sync->barriers.early_ns = 0;
	end_at(sync, last);
}

void sync_pause(struct sync *sync, bool paused)
{
	sync->paused = paused;
	FOR_EACH_COLLECTOR (collector, sync) {
		orders_cancel(sync, collector);
		/* A probe that was cut short, or a rhythm seen through a pause, would mislead. */
		if (collector->stage != STAGE_READY && collector->status != STATUS_DEAD) {
			step_change(collector, ON_PLAN_OVER);
			learn_begin(sync, collector);
		}
	}
	replan_all(sync);
}

enum sync_state sync_state(const struct sync *sync)
{
	return sync->state;
}

bool sync_is_moving_any(const struct sync *sync)
{
	FOR_EACH_COLLECTOR (collector, sync)
		if (collector->step == STEP_HELD || collector->boost.is_on)
			return true;
	return false;
}

bool sync_was_stalled(const struct sync *sync)
{
	return sync->was_stalled;
}

bool sync_next_is_release(const struct sync *sync)
{
	return sync->next_is_release;
}

bool sync_is_meeting(const struct sync *sync)
{
	return sync->meeting.until_ns > sync->now_ns;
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
	return min64(BOOST_BUDGET_NS(likely_period_ns(sync)) + crowd_ns(sync),
		     BOOST_BUDGET_MAX_NS(likely_period_ns(sync)));
}

struct sleep_bounds sync_long_sleep(const struct sync *sync, int index)
{
	const struct sync_collector *collector = &sync->collectors[index];
	const struct rhythm *rhythm = &collector->rhythm;

	if (is_passive(collector))
		return (struct sleep_bounds){NEVER, 0};
	return (struct sleep_bounds){
		max64(SLEEP_LEAST_NS(stride_ns(sync, collector), rhythm->shortest_rest_ns),
		      CLEARLY_LONGER_NS(rhythm->pause_ns)),
		rhythm->cycles > 0 ? CLEARLY_LONGER_NS(rhythm->longest_ns) : NEVER,
	};
}
