#include "control/sync/internal.h"

/* A row whose window begins this near its barrier still describes its own period. */
#define NEAR_NS(period_ns) ((period_ns) / 50)

static void give_verdict(struct sync *sync, struct sync_collector *collector, int64_t barrier,
			 enum verdict verdict)
{
	struct judging *judging = &collector->judging;

	if (barrier <= judging->judged || !barriers_have_room(sync, barrier))
		return;
	judging->judged = barrier;
	if (verdict != VERDICT_NONE) {
		judging->recent_faults =
			(uint8_t)(judging->recent_faults << 1 | (verdict != VERDICT_GOOD));
		judging->is_aligned = verdict == VERDICT_GOOD;
	}
	barriers_note_verdict(sync, barrier, verdict);
}

static void judge_error(struct sync *sync, struct sync_collector *collector, int64_t barrier,
			int64_t error_ns, bool counts)
{
	bool is_good = abs64(error_ns) <= collector->setup.tolerance_ns;

	collector->judging.last_error_ns = error_ns;
	/* A poll that has not answered lately does not count against the lock. */
	if (!counts || (ends_by_exiting(collector) && collector->status != STATUS_LIVE))
		give_verdict(sync, collector, barrier, VERDICT_NONE);
	else if (is_good)
		give_verdict(sync, collector, barrier, VERDICT_GOOD);
	else
		give_verdict(sync, collector, barrier,
			     abs64(error_ns) <= NEAR_NS(sync->period_ns) ? VERDICT_NEAR
									 : VERDICT_BAD);
}

void judge_skipped(struct sync *sync, struct sync_collector *collector)
{
	while (collector->judging.owed < collector->sampling.sample.barrier)
		judge_miss(sync, collector, judge_why_missed(collector));
}

void judge_sample(struct sync *sync, struct sync_collector *collector)
{
	const struct event_sample *sample = &collector->sampling.sample;
	const struct plan *plan = &collector->plan;
	bool goes_by_release = collector->reading.is_loose && sample->lag_ns != NO_DURATION &&
			       plan->barrier == sample->barrier && plan->delays;

	if (sample->role != ROLE_BARRIER)
		return;
	judge_error(sync, collector, sample->barrier,
		    goes_by_release ? plan->released_ns - plan->release_ns : sample->error_ns,
		    !collector->plan.coasting && !sync->setup.watch_only);
}

void judge_release(struct sync *sync, struct sync_collector *collector, int64_t error_ns)
{
	judge_error(sync, collector, collector->plan.barrier, error_ns, true);
}

void judge_absence(struct sync *sync, struct sync_collector *collector, int64_t barrier)
{
	bool counts = collector->status == STATUS_LIVE && !ends_by_exiting(collector) &&
		      !sync->setup.watch_only;

	if (collector->judging.judged >= barrier)
		return;
	if (counts)
		collector->judging.last_error_ns = NEVER;
	give_verdict(sync, collector, barrier, counts ? VERDICT_BAD : VERDICT_NONE);
}

void judge_miss(struct sync *sync, struct sync_collector *collector, enum miss reason)
{
	int64_t barrier = collector->judging.owed;

	judge_absence(sync, collector, barrier);
	barriers_note_miss(sync, barrier);
	emit(sync, collector,
	     (struct event){
		     .type = EVENT_MISS,
		     .miss = {barrier, sync->epoch, barrier_is_measured(sync, barrier), reason},
	     });
	collector->judging.owed += collector->setup.every;
	collector->judging.misses_in_a_row++;
}

enum miss judge_why_missed(const struct sync_collector *collector)
{
	static const enum miss reasons[] = {
		[STATUS_LEARNING] = MISS_LEARNING,
		[STATUS_LIVE] = MISS_LATE,
		[STATUS_SILENT] = MISS_SILENT,
		[STATUS_DEAD] = MISS_DEAD,
	};

	return reasons[collector->status];
}
