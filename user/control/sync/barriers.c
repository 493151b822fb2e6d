#include <assert.h>

#include "control/sync/internal.h"

#define LOCK_STREAK 3

static bool is_due(const struct member *member, int64_t barrier)
{
	return barrier % member->setup.every == 0;
}

static struct entry *entry_of(struct sync *sync, int64_t barrier)
{
	struct ledger *ledger = &sync->ledger;

	assert(barrier >= ledger->to_close && barrier < ledger->to_close + LEDGER_BARRIERS);
	for (; ledger->to_open <= barrier; ledger->to_open++) {
		struct entry *entry = &ledger->entries[floor_mod(ledger->to_open, LEDGER_BARRIERS)];

		*entry = (struct entry){.least_ns = NEVER, .most_ns = -NEVER};
		FOR_EACH_MEMBER (member, sync)
			if (is_due(member, ledger->to_open))
				entry->due++;
	}
	return &ledger->entries[floor_mod(barrier, LEDGER_BARRIERS)];
}

static void begin_measuring(struct sync *sync, int64_t first)
{
	struct ledger *ledger = &sync->ledger;
	int64_t count = sync->setup.measure_count ? sync->setup.measure_count : NEVER;

	if (sync->setup.measure_ns)
		count = min64(count, ceil_div(sync->setup.measure_ns, sync->period_ns));
	ledger->first_measured = first;
	ledger->lock_deadline_ns = NEVER;
	if (count < NEVER)
		ledger->last = min64(ledger->last, first + count - 1);
	emit(sync, NULL, (struct event){.type = EVENT_MEASURE, .measure = {EDGE_BEGIN, first}});
}

void ledger_begin(struct sync *sync, int64_t first)
{
	struct ledger *ledger = &sync->ledger;

	/* After a jump in time, as many barriers remain as did before it. */
	if (ledger->last < NEVER)
		ledger->last += first - ledger->to_close;
	if (ledger->first_measured < NEVER)
		ledger->first_measured =
			first + max64(ledger->first_measured - ledger->to_close, 0);
	ledger->to_close = ledger->to_judge = ledger->to_open = first;
	if (sync->setup.watch_only && ledger->first_measured == NEVER)
		begin_measuring(sync, first);
}

bool ledger_has_room(const struct sync *sync, int64_t barrier)
{
	return barrier >= sync->ledger.to_close &&
	       barrier < sync->ledger.to_close + LEDGER_BARRIERS;
}

bool ledger_is_measured(const struct sync *sync, int64_t barrier)
{
	return barrier >= sync->ledger.first_measured && barrier <= sync->ledger.last;
}

int64_t ledger_last_begun(struct sync *sync, int64_t time_ns)
{
	int64_t last = barrier_from(sync, time_ns + 1, 1) - 1;

	for (int64_t barrier = max64(last + 1, sync->ledger.to_close);
	     barrier < sync->ledger.to_open; barrier++)
		if (entry_of(sync, barrier)->settled > 0)
			last = barrier;
	return min64(max64(last, sync->ledger.to_close - 1), sync->ledger.last);
}

void ledger_note_hold(struct sync *sync, int64_t barrier)
{
	if (ledger_has_room(sync, barrier))
		entry_of(sync, barrier)->held = true;
}

void ledger_judge(struct sync *sync, struct member *member, int64_t barrier, enum verdict verdict)
{
	struct entry *entry;

	if (barrier <= member->judged || !ledger_has_room(sync, barrier))
		return;
	member->judged = barrier;
	if (verdict != VERDICT_NONE) {
		member->recent_faults =
			(member->recent_faults << 1 | (verdict == VERDICT_BAD)) & 0xff;
		member->is_aligned = verdict == VERDICT_GOOD;
	}
	entry = entry_of(sync, barrier);
	entry->judged++;
	if (verdict == VERDICT_GOOD)
		entry->good++;
	if (verdict == VERDICT_BAD)
		entry->bad++;
}

void ledger_sample(struct sync *sync, int64_t barrier, int64_t error_ns)
{
	struct entry *entry = entry_of(sync, barrier);

	entry->settled++;
	entry->sampled++;
	entry->least_ns = min64(entry->least_ns, error_ns);
	entry->most_ns = max64(entry->most_ns, error_ns);
}

static enum verdict verdict_on_absence(const struct sync *sync, struct member *member)
{
	if (member->status != STATUS_LIVE || member->setup.drive == DRIVE_POLL ||
	    sync->setup.watch_only)
		return VERDICT_NONE;
	member->last_error_ns = NEVER;
	return VERDICT_BAD;
}

void ledger_miss(struct sync *sync, struct member *member, int64_t barrier, enum miss reason)
{
	if (member->judged < barrier)
		ledger_judge(sync, member, barrier, verdict_on_absence(sync, member));
	entry_of(sync, barrier)->settled++;
	emit(sync, member,
	     (struct event){
		     .type = EVENT_MISS,
		     .miss = {barrier, sync->epoch, ledger_is_measured(sync, barrier), reason},
	     });
}

/* One that is seldom due may not have been at any barrier of the streak. */
static bool all_held_are_aligned(const struct sync *sync)
{
	FOR_EACH_MEMBER (member, sync)
		if (member->status == STATUS_LIVE && member->setup.drive == DRIVE_HOLD &&
		    !member->is_aligned)
			return false;
	return true;
}

static void judge_barrier(struct sync *sync)
{
	struct ledger *ledger = &sync->ledger;
	int64_t barrier = ledger->to_judge++;
	struct entry *entry = entry_of(sync, barrier);

	FOR_EACH_MEMBER (member, sync)
		if (entry->judged < entry->due && is_due(member, barrier) &&
		    member->judged < barrier && member->setup.drive != DRIVE_POLL)
			ledger_judge(sync, member, barrier, verdict_on_absence(sync, member));
	if (entry->bad > 0)
		ledger->streak = 0;
	else if (entry->good > 0 && ledger->streak < LOCK_STREAK)
		ledger->streak++;
	entry->locked = ledger->streak == LOCK_STREAK && all_held_are_aligned(sync);
	if (entry->locked == ledger->locked)
		return;
	ledger->locked = entry->locked;
	emit(sync, NULL, (struct event){.type = EVENT_LOCK, .lock = {ledger->locked, barrier}});
	if (ledger->locked && ledger->first_measured == NEVER && ledger->last == NEVER)
		begin_measuring(sync, barrier + 1);
}

static void close_barrier(struct sync *sync)
{
	int64_t barrier = sync->ledger.to_close;
	const struct entry *entry = entry_of(sync, barrier);
	bool complete = entry->due > 0 && entry->sampled == entry->due;

	emit(sync, NULL,
	     (struct event){
		     .type = EVENT_BARRIER,
		     .barrier =
			     {
				     .barrier = barrier,
				     .epoch = sync->epoch,
				     .measured = ledger_is_measured(sync, barrier),
				     .at_ns = barrier * sync->period_ns + sync->offset_ns,
				     .due = entry->due,
				     .sampled = entry->sampled,
				     .skew_ns = complete ? entry->most_ns - entry->least_ns
							 : NO_DURATION,
				     .held = entry->held,
				     .locked = entry->locked,
			     },
	     });
	sync->ledger.to_close++;
}

void ledger_flush(struct sync *sync, int64_t last)
{
	while (sync->ledger.to_close <= last) {
		if (sync->ledger.to_judge == sync->ledger.to_close)
			judge_barrier(sync);
		close_barrier(sync);
	}
}

void ledger_end(struct sync *sync, enum sync_state state)
{
	if (sync->state == SYNC_RUNNING && sync->ledger.first_measured < NEVER)
		emit(sync, NULL,
		     (struct event){.type = EVENT_MEASURE,
				    .measure = {EDGE_END, sync->ledger.to_close - 1}});
	sync->state = state;
}

static void give_up_lock(struct sync *sync)
{
	emit_notice(sync, NULL, NOTICE_LOCK_TIMEOUT, sync->now_ns - sync->began_ns,
		    sync->setup.require_lock);
	FOR_EACH_MEMBER (member, sync)
		if (member->recent_faults && member->status == STATUS_LIVE)
			emit_notice(sync, member, NOTICE_CULPRIT, member->last_error_ns,
				    __builtin_popcountll((uint64_t)member->recent_faults));
	if (sync->setup.require_lock)
		ledger_end(sync, SYNC_FAILED);
	else
		begin_measuring(sync,
				max64(sync->ledger.to_judge,
				      barrier_from(sync, sync->now_ns + sync->period_ns / 2, 1)));
}

static int64_t judge_due_ns(struct sync *sync)
{
	int64_t barrier = sync->ledger.to_judge;
	int64_t patience_ns = sync->period_ns / 2;
	const struct entry *entry;

	if (barrier > sync->ledger.last || !ledger_has_room(sync, barrier))
		return NEVER;
	entry = entry_of(sync, barrier);
	if (entry->judged == entry->due)
		return entry->due > 0 ? 0 : barrier_ns(sync, barrier);
	/* One whose wake is aligned may work for most of the period before it writes. */
	if (entry->held)
		patience_ns = sync->period_ns * 9 / 10;
	return barrier_ns(sync, barrier) + patience_ns;
}

int64_t ledger_act(struct sync *sync)
{
	struct ledger *ledger = &sync->ledger;

	while (judge_due_ns(sync) <= sync->now_ns)
		judge_barrier(sync);
	while (ledger->to_close < ledger->to_judge && ledger->to_close <= ledger->last &&
	       entry_of(sync, ledger->to_close)->settled == entry_of(sync, ledger->to_close)->due)
		close_barrier(sync);
	if (ledger->to_close > ledger->last)
		ledger_end(sync, SYNC_DONE);
	else if (ledger->lock_deadline_ns <= sync->now_ns)
		give_up_lock(sync);
	return min64(judge_due_ns(sync), ledger->lock_deadline_ns);
}
