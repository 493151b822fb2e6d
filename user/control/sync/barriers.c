#include <assert.h>

#include "control/sync/internal.h"

/* Good barriers in a row that make a lock. One or two may be luck. */
#define LOCK_STREAK 3

static bool is_due(const struct sync *sync, const struct sync_collector *collector, int64_t barrier)
{
	return barrier % collector->setup.every == 0 && !is_passive(collector) &&
	       barrier >= collector->judging.joins &&
	       (!is_unawaited(sync, collector) || barrier <= last_barrier_of(sync, collector));
}

static int16_t count_due(const struct sync *sync, int64_t barrier)
{
	int16_t due = 0;

	FOR_EACH_COLLECTOR (collector, sync)
		if (is_due(sync, collector, barrier))
			due++;
	return due;
}

static struct open_barrier *entry_of(struct sync *sync, int64_t barrier)
{
	struct barriers *barriers = &sync->barriers;

	assert(barrier >= barriers->to_close && barrier < barriers->to_close + OPEN_BARRIERS_MAX);
	for (; barriers->to_open <= barrier; barriers->to_open++) {
		struct open_barrier *entry =
			&barriers->entries[floor_mod(barriers->to_open, OPEN_BARRIERS_MAX)];

		*entry = (struct open_barrier){count_due(sync, barriers->to_open),
					       .least_ns = NEVER, .most_ns = -NEVER};
	}
	return &barriers->entries[floor_mod(barrier, OPEN_BARRIERS_MAX)];
}

void barriers_recount(struct sync *sync, int64_t first)
{
	for (int64_t barrier = max64(first, sync->barriers.to_close);
	     barrier < sync->barriers.to_open; barrier++)
		entry_of(sync, barrier)->due = count_due(sync, barrier);
}

bool barriers_are_only_watched(const struct sync *sync)
{
	FOR_EACH_COLLECTOR (collector, sync)
		if (!is_passive(collector))
			return sync->setup.watch_only;
	return true;
}

void barriers_begin_measuring(struct sync *sync, int64_t first)
{
	struct barriers *barriers = &sync->barriers;
	int64_t count = sync->setup.measure_count ? sync->setup.measure_count : NEVER;

	if (sync->setup.measure_ns)
		count = min64(count, ceil_div(sync->setup.measure_ns, sync->period_ns));
	barriers->first_measured = first;
	if (barriers_are_only_watched(sync))
		barriers->lock_deadline_ns = NEVER;
	if (count < NEVER)
		barriers->last = min64(barriers->last, first + count - 1);
	emit(sync, NULL, (struct event){.type = EVENT_MEASURE, .measure = {EDGE_BEGIN, first}});
}

void barriers_begin(struct sync *sync, int64_t first)
{
	struct barriers *barriers = &sync->barriers;

	/* After a jump in time, as many barriers remain as did before it. */
	if (barriers->last < NEVER)
		barriers->last += first - barriers->to_close;
	if (barriers->first_measured < NEVER)
		barriers->first_measured =
			first + max64(barriers->first_measured - barriers->to_close, 0);
	barriers->to_close = barriers->to_judge = barriers->to_open = first;
	if (barriers_are_only_watched(sync) && barriers->first_measured == NEVER)
		barriers_begin_measuring(sync, first);
}

bool barriers_have_room(const struct sync *sync, int64_t barrier)
{
	return barrier >= sync->barriers.to_close &&
	       barrier < sync->barriers.to_close + OPEN_BARRIERS_MAX;
}

bool barrier_is_measured(const struct sync *sync, int64_t barrier)
{
	return barrier >= sync->barriers.first_measured && barrier <= sync->barriers.last;
}

int64_t barriers_last_begun(struct sync *sync, int64_t time_ns)
{
	int64_t last = barrier_from(sync, time_ns + 1, 1) - 1;

	for (int64_t barrier = max64(last + 1, sync->barriers.to_close);
	     barrier < sync->barriers.to_open; barrier++)
		if (entry_of(sync, barrier)->settled > 0)
			last = barrier;
	return min64(max64(last, sync->barriers.to_close - 1), sync->barriers.last);
}

void barriers_note_hold(struct sync *sync, int64_t barrier)
{
	if (barriers_have_room(sync, barrier))
		entry_of(sync, barrier)->held = true;
}

void barriers_note_verdict(struct sync *sync, int64_t barrier, enum verdict verdict)
{
	struct open_barrier *entry = entry_of(sync, barrier);
	entry->judged++;
	if (verdict == VERDICT_GOOD)
		entry->good++;
	if (verdict == VERDICT_NEAR)
		entry->near++;
	if (verdict == VERDICT_BAD)
		entry->bad++;
}

void barriers_note_sample(struct sync *sync, int64_t barrier, int64_t error_ns)
{
	struct open_barrier *entry = entry_of(sync, barrier);

	entry->settled++;
	entry->sampled++;
	entry->least_ns = min64(entry->least_ns, error_ns);
	entry->most_ns = max64(entry->most_ns, error_ns);
}

void barriers_note_miss(struct sync *sync, int64_t barrier)
{
	entry_of(sync, barrier)->settled++;
}

/* A collector with a large `every` may not have been due at any barrier of the streak. */
static bool all_held_are_aligned(const struct sync *sync)
{
	FOR_EACH_COLLECTOR (collector, sync)
		if (collector->status == STATUS_LIVE && has_own_timer(collector) &&
		    !collector->judging.is_aligned)
			return false;
	return true;
}

/* lockstep's own readings can't hit a barrier by luck, so they need no streak. */
static int streak_needed(const struct sync *sync)
{
	FOR_EACH_COLLECTOR (collector, sync)
		if (!is_in_process(collector) && !is_passive(collector) &&
		    !is_unawaited(sync, collector))
			return LOCK_STREAK;
	return 1;
}

static void review_lock(struct sync *sync, int64_t barrier, struct open_barrier *entry)
{
	struct barriers *barriers = &sync->barriers;
	bool has_fault = entry->near + entry->bad > 0;
	bool is_whole_run;

	barriers->has_had_fault |= has_fault;
	if (has_fault)
		barriers->streak = 0;
	else if (entry->good > 0 && barriers->streak < LOCK_STREAK)
		barriers->streak++;
	/* A run that starts at once may end before a whole streak has passed. */
	is_whole_run = (barrier == barriers->last || sync->setup.is_cut) &&
		       barriers->first_measured <= barrier && barriers->streak > 0 &&
		       !barriers->has_had_fault;
	entry->locked = (barriers->streak >= streak_needed(sync) || is_whole_run) &&
			all_held_are_aligned(sync);
	if (entry->locked == barriers->locked)
		return;
	barriers->locked = entry->locked;
	barriers->lock_deadline_ns = NEVER;
	emit(sync, NULL, (struct event){.type = EVENT_LOCK, .lock = {barriers->locked, barrier}});
}

static void judge_barrier(struct sync *sync)
{
	struct barriers *barriers = &sync->barriers;
	int64_t barrier = barriers->to_judge++;
	struct open_barrier *entry = entry_of(sync, barrier);

	FOR_EACH_COLLECTOR (collector, sync)
		if (entry->judged < entry->due && is_due(sync, collector, barrier) &&
		    !ends_by_exiting(collector))
			judge_absence(sync, collector, barrier);
	review_lock(sync, barrier, entry);
	if (barriers->first_measured == NEVER && barriers->last == NEVER &&
	    (barriers->locked ||
	     (sync->setup.starts_at_once && entry->bad == 0 && entry->good + entry->near > 0)))
		barriers_begin_measuring(sync, barrier + 1);
}

static void close_barrier(struct sync *sync)
{
	int64_t barrier = sync->barriers.to_close;
	const struct open_barrier *entry = entry_of(sync, barrier);
	bool complete = entry->due > 0 && entry->sampled == entry->due;

	emit(sync, NULL,
	     (struct event){
		     .type = EVENT_BARRIER,
		     .barrier =
			     {
				     .barrier = barrier,
				     .epoch = sync->epoch,
				     .measured = barrier_is_measured(sync, barrier),
				     .at_ns = barrier * sync->period_ns + sync->offset_ns,
				     .due = entry->due,
				     .sampled = entry->sampled,
				     .skew_ns = complete ? entry->most_ns - entry->least_ns
							 : NO_DURATION,
				     .held = entry->held,
				     .locked = entry->locked,
				     .late_ns = sync->barriers.start_ns
							? sync->barriers.start_ns -
								  barrier_ns(sync, barrier - 1)
							: 0,
				     .early_ns = barrier == sync->barriers.last
							 ? sync->barriers.early_ns
							 : 0,
			     },
	     });
	sync->barriers.start_ns = 0;
	sync->barriers.to_close++;
}

void barriers_flush(struct sync *sync, int64_t last)
{
	while (sync->barriers.to_close <= last) {
		if (sync->barriers.to_judge == sync->barriers.to_close)
			judge_barrier(sync);
		close_barrier(sync);
	}
}

static void give_up_lock(struct sync *sync)
{
	emit_notice(sync, NULL, NOTICE_LOCK_TIMEOUT, sync->now_ns - sync->began_ns,
		    sync->setup.require_lock);
	FOR_EACH_COLLECTOR (collector, sync)
		if (collector->judging.recent_faults && collector->status == STATUS_LIVE)
			emit_notice(sync, collector, NOTICE_CULPRIT,
				    collector->judging.last_error_ns,
				    __builtin_popcount(collector->judging.recent_faults));
	sync->barriers.lock_deadline_ns = NEVER;
	if (sync->setup.require_lock)
		run_change(sync, SYNC_FAILED);
	else if (sync->barriers.first_measured == NEVER)
		barriers_begin_measuring(sync,
					 max64(sync->barriers.to_judge, barrier_in_reach(sync)));
}

static int64_t judge_due_ns(struct sync *sync)
{
	int64_t barrier = sync->barriers.to_judge;
	int64_t patience_ns = sync->period_ns / 2; /* a later sample is nearer the next barrier */
	const struct open_barrier *entry;

	if (barrier > sync->barriers.last || !barriers_have_room(sync, barrier))
		return NEVER;
	entry = entry_of(sync, barrier);
	if (entry->judged == entry->due)
		return entry->due > 0 ? 0 : barrier_ns(sync, barrier);
	if (entry->held)
		patience_ns = RELEASE_PATIENCE_NS(sync->period_ns);
	return barrier_ns(sync, barrier) + patience_ns;
}

int64_t barriers_act(struct sync *sync)
{
	struct barriers *barriers = &sync->barriers;

	while (judge_due_ns(sync) <= sync->now_ns)
		judge_barrier(sync);
	while (barriers->to_close < barriers->to_judge && barriers->to_close <= barriers->last &&
	       entry_of(sync, barriers->to_close)->settled ==
		       entry_of(sync, barriers->to_close)->due)
		close_barrier(sync);
	if (barriers->to_close > barriers->last)
		run_change(sync, SYNC_DONE);
	else if (barriers->lock_deadline_ns <= sync->now_ns)
		give_up_lock(sync);
	return min64(judge_due_ns(sync), barriers->lock_deadline_ns);
}
