#include "control/sync/internal.h"

/* One miss may just be a late sample, and so may a silence shorter than this many cycles. */
#define SILENT_AFTER_MISSES 2
/*
 * A signal can wake a tool now and then. After this many releases with no sample, the gate has
 * caught the wrong sleep.
 */
#define EMPTY_RELEASES_MAX 3
/* A sample that has gone on for this many cycles has run into the next. */
#define SAMPLE_CYCLES_MAX 2
/* After a pause has split a sample, the quiet gap is at least this much longer than that pause. */
#define GAP_GROWTH_NS MS
/* A poll must end this long before the next is due, which has to be started up and boosted. */
#define POLL_TURNAROUND_NS(stride_ns, crowd_ns) min64((stride_ns) / 4, 10 * MS + (crowd_ns))
/* A collector that fails this soon after a write was probably still inside its sample. */
#define STILL_WRITING_NS(pause_ns) (2 * (pause_ns))
/* Output that never pauses is cut into pieces, so that each can be stored and counted. */
#define ENDLESS_NS (30 * SECOND)

static bool is_running_poll(const struct sync_collector *collector)
{
	return ends_by_exiting(collector) && collector->step == STEP_RELEASED;
}

static void close_sample(struct sync *sync, struct sync_collector *collector)
{
	struct event_sample *sample = &collector->sampling.sample;
	int64_t counted_for;

	reading_close(sync, collector);
	judge_sample(sync, collector);
	if (collector->sampling.is_untimed)
		collector->sampling.instant_ns = 0;
	counted_for = sample->barrier;
	if (sample->role != ROLE_BARRIER && sync->state == SYNC_RUNNING)
		counted_for = barrier_from(sync, sample->instant_ns, 1);
	collector->sampling.is_open = false;
	sample->length_ns = collector->sampling.last_ns - collector->sampling.first_ns;
	sample->epoch = sync->epoch;
	sample->measured = sync->state == SYNC_RUNNING && barrier_is_measured(sync, counted_for);
	emit(sync, collector, (struct event){.type = EVENT_SAMPLE, .sample = *sample});
	presume_sample_closed(sync, collector);
	if (sample->role != ROLE_BARRIER)
		return;
	barriers_note_sample(sync, sample->barrier, sample->error_ns);
	collector->judging.owed = sample->barrier + collector->setup.every;
	collector->judging.misses_in_a_row = 0;
}

static void open_tail(struct sync *sync, struct sync_collector *collector, int64_t time_ns)
{
	struct rhythm *rhythm = &collector->rhythm;
	int64_t pause_ns = time_ns - collector->sampling.last_ns;

	rhythm->gap_ns = max64(pause_ns + GAP_GROWTH_NS,
			       min64(GAP_LEAST_NS(pause_ns), plan_midway_ns(sync, collector)));
	emit_notice(sync, collector, NOTICE_SAMPLE_SPLIT, rhythm->gap_ns, 0);
	collector->reading.open = collector->reading.coming = (struct reads){0};
	collector->reading.event = (struct event_reading){.basis = BASIS_WRITE};
}

static void open_whole(struct sync *sync, struct sync_collector *collector, int64_t time_ns)
{
	struct sampling *sampling = &collector->sampling;
	struct event_sample *sample = &sampling->sample;

	reading_open(sync, collector, time_ns);
	assign_sample(sync, collector, time_ns);
	if (presume_goes_on(sync, collector))
		presume_from_sample(sync, collector, time_ns);
	else if (collector->stage == STAGE_PROBE || collector->stage == STAGE_CONFIRM)
		learn_from_sample(sync, collector, time_ns);
	if (sampling->instant_ns)
		sample->window_ns = sample->instant_ns - sampling->instant_ns;
	sampling->instant_ns = sample->instant_ns;
	sampling->first_ns = time_ns;
	if (sample->role == ROLE_BARRIER)
		judge_skipped(sync, collector);
	if (reading_place(collector))
		judge_sample(sync, collector);
}

static void open_sample(struct sync *sync, struct sync_collector *collector, int64_t time_ns)
{
	struct event_sample *sample = &collector->sampling.sample;
	bool is_tail = assign_is_tail(sync, collector, time_ns);

	orders_ease(sync, collector);
	*sample = (struct event_sample){
		.role = is_tail ? ROLE_EXTRA : ROLE_STARTUP,
		.barrier = NO_BARRIER,
		.instant_ns = time_ns,
		.window_ns = NO_DURATION,
		.lag_ns = NO_DURATION,
		.align = ALIGN_WRITE,
	};
	collector->sampling.is_open = true;
	collector->sampling.is_tail = is_tail;
	collector->sampling.is_untimed = false;
	collector->sampling.opened_ns = time_ns;
	if (is_tail)
		open_tail(sync, collector, time_ns);
	else
		open_whole(sync, collector, time_ns);
	collector->sampling.gap_ns = plan_gap_ns(sync, collector);
	sync->leads_are_stale = true;
	collector->process.fresh = false;
	if (is_passive(collector))
		sample->role = ROLE_PASSIVE;
	if (ends_by_exiting(collector))
		return;
	step_change(collector, ON_PLAN_OVER);
	if (collector->stage == STAGE_READY && collector->status != STATUS_DEAD &&
	    (has_own_timer(collector) || sample->role == ROLE_BARRIER))
		status_change(sync, collector, STATUS_LIVE);
}

static int64_t close_due_ns(const struct sync *sync, const struct sync_collector *collector)
{
	if (!collector->sampling.is_open || is_running_poll(collector))
		return NEVER;
	if (collector->stage == STAGE_WATCH)
		return collector->sampling.opened_ns + ENDLESS_NS;
	return min64(collector->sampling.last_ns + collector->sampling.gap_ns,
		     collector->sampling.first_ns +
			     SAMPLE_CYCLES_MAX * max64(stride_ns(sync, collector),
						       collector->rhythm.longest_ns));
}

void sample_write(struct sync *sync, struct sync_collector *collector, int64_t time_ns, int64_t pid,
		  int64_t size)
{
	/* Only a caller that ran late lets a sample stay open until the next one. */
	bool overtaken = close_due_ns(sync, collector) <= time_ns;

	if (is_passive(collector)) {
		passive_write(sync, collector, time_ns, pid, size);
		return;
	}
	if (overtaken) {
		collector->sampling.sample.damage =
			collector->stage == STAGE_WATCH ? DAMAGE_NONE : DAMAGE_MIXED;
		close_sample(sync, collector);
	}
	if (!collector->sampling.is_open) {
		emit_at(sync, collector, time_ns,
			(struct event){.type = EVENT_WRITE, .write = {pid, size}});
		open_sample(sync, collector, time_ns);
		if (overtaken && collector->stage != STAGE_WATCH)
			collector->sampling.sample.damage = DAMAGE_MIXED;
	} else if (collector->stage == STAGE_WATCH &&
		   time_ns - collector->sampling.last_ns >= collector->sampling.gap_ns) {
		reading_open(sync, collector, time_ns);
	}
	reading_note_write(sync, collector);
	collector->sampling.last_ns = max64(collector->sampling.last_ns, time_ns);
	collector->sampling.sample.writes++;
	collector->process.writes++;
	sync->learning_changed |= collector->process.writes == 1;
	if (collector->stage == STAGE_WATCH)
		learn_from_write(sync, collector, time_ns);
}

/*
 * The write may cover several samples, at unknown times. As after a launch, only the next sample
 * shows the collector's phase.
 */
void sample_write_unheard(struct sync *sync, struct sync_collector *collector)
{
	if (is_passive(collector)) {
		passive_write(sync, collector, sync->now_ns, -1, -1);
		collector->sampling.sample.damage = DAMAGE_MIXED;
		return;
	}
	collector->process.fresh = true;
	if (collector->step != STEP_HELD && !ends_by_exiting(collector))
		step_change(collector, ON_PLAN_OVER);
	if (collector->stage != STAGE_READY)
		presume_give_up(sync, collector);
	sample_write(sync, collector, sync->now_ns, -1, -1);
	collector->sampling.sample.damage = DAMAGE_MIXED;
	collector->sampling.is_untimed = true;
	collector->process.fresh = true;
}

int64_t sync_poll_patience_ns(const struct sync *sync, int index)
{
	const struct sync_collector *collector = &sync->collectors[index];
	int64_t stride = stride_ns(sync, collector);
	int64_t until_next_ns = stride - POLL_TURNAROUND_NS(stride, crowd_ns(sync));
	int64_t timeout_ns = collector->setup.timeout_ns ?: until_next_ns;

	if (timeout_ns <= stride)
		timeout_ns = min64(timeout_ns, until_next_ns);
	return min64(timeout_ns, SYNC_EVERY_MAX * sync->period_ns);
}

static int64_t miss_due_ns(const struct sync *sync, const struct sync_collector *collector)
{
	int64_t stride = stride_ns(sync, collector);
	const struct plan *plan = &collector->plan;

	if (sync->state != SYNC_RUNNING || collector->judging.joins == NEVER ||
	    collector->judging.owed > last_barrier_of(sync, collector))
		return NEVER;
	if (is_running_poll(collector))
		return plan->released_ns +
		       sync_poll_patience_ns(sync, (int)(collector - sync->collectors));
	if (collector->sampling.is_open &&
	    collector->sampling.sample.barrier == collector->judging.owed)
		return NEVER;
	if (collector->step == STEP_RELEASED && plan->barrier == collector->judging.owed)
		return barrier_ns(sync, collector->judging.owed) + RELEASE_PATIENCE_NS(stride);
	/*
	 * Barriers are reported in order, so waiting for a collector that is not live would delay
	 * them all.
	 */
	return barrier_ns(sync, collector->judging.owed) +
	       (collector->status == STATUS_LIVE ? stride : sync->period_ns) / 2;
}

int64_t sample_due_ns(const struct sync *sync, const struct sync_collector *collector)
{
	return is_passive(collector)
		       ? NEVER
		       : min64(close_due_ns(sync, collector), miss_due_ns(sync, collector));
}

static void end_poll(struct sync *sync, struct sync_collector *collector, bool succeeded,
		     enum miss reason)
{
	int64_t barrier = collector->plan.barrier;
	bool has_sample = succeeded && collector->sampling.is_open;

	sync->learning_changed = true;
	status_change(sync, collector, has_sample ? STATUS_LIVE : STATUS_SILENT);
	if (collector->sampling.is_open && !succeeded) {
		collector->sampling.sample.role = ROLE_FAILED;
		collector->sampling.sample.barrier = NO_BARRIER;
		collector->sampling.instant_ns =
			collector->sampling.sample.window_ns < 0
				? 0
				: collector->sampling.instant_ns -
					  collector->sampling.sample.window_ns;
	}
	if (collector->sampling.is_open)
		close_sample(sync, collector);
	while (collector->judging.owed <= min64(barrier, sync->barriers.last))
		judge_miss(sync, collector, reason);
	step_change(collector, ON_PLAN_OVER);
	orders_cancel(sync, collector);
	plan_next(sync, collector);
}

static void time_out(struct sync *sync, struct sync_collector *collector)
{
	int64_t quiet_ns =
		sync->now_ns - max64(collector->sampling.last_ns, collector->process.launched_ns);

	if (collector->status == STATUS_LIVE &&
	    collector->judging.misses_in_a_row + 1 >= SILENT_AFTER_MISSES &&
	    quiet_ns > SILENT_AFTER_MISSES *
			       max64(stride_ns(sync, collector), collector->rhythm.longest_ns) &&
	    collector->step != STEP_HELD)
		status_change(sync, collector, STATUS_SILENT);
	if (parks_in_sleep(collector) && collector->step == STEP_RELEASED &&
	    collector->process.parked && ++collector->judging.empty_releases == EMPTY_RELEASES_MAX)
		orders_distrust_gate(sync, collector);
	if (is_passive(collector))
		return;
	judge_miss(sync, collector, judge_why_missed(collector));
	/* One that is held waits for its own timer: only its next sample tells when that is. */
	if (!has_own_timer(collector) && !collector->sampling.is_open &&
	    (collector->step == STEP_IDLE || collector->plan.barrier < collector->judging.owed))
		plan_next(sync, collector);
}

void sample_act(struct sync *sync, struct sync_collector *collector)
{
	if (is_passive(collector))
		return;
	if (close_due_ns(sync, collector) <= sync->now_ns) {
		if (collector->stage == STAGE_READY &&
		    collector->sampling.last_ns + collector->sampling.gap_ns > sync->now_ns)
			collector->sampling.sample.damage = DAMAGE_MIXED;
		close_sample(sync, collector);
		plan_next(sync, collector);
	} else if (miss_due_ns(sync, collector) > sync->now_ns) {
		return;
	} else if (is_running_poll(collector)) {
		emit_order(sync, collector, ORDER_ABORT);
		end_poll(sync, collector, false, MISS_TIMEOUT);
	} else {
		time_out(sync, collector);
	}
}

void sample_exit(struct sync *sync, struct sync_collector *collector, int64_t status)
{
	if (ends_by_exiting(collector)) {
		if (is_running_poll(collector))
			end_poll(sync, collector, status == 0,
				 status == 0 ? MISS_SILENT : MISS_FAILED);
		return;
	}
	orders_cancel(sync, collector);
	step_change(collector, ON_PLAN_OVER);
	collector->process.parked = false;
	collector->vetting.due_ns = NEVER;
	if (is_passive(collector))
		passive_close(sync, collector);
	if (collector->sampling.is_open && status != 0 &&
	    collector->sampling.last_ns + STILL_WRITING_NS(collector->rhythm.pause_ns) >
		    sync->now_ns)
		collector->sampling.sample.damage = DAMAGE_CUT;
	if (collector->sampling.is_open)
		close_sample(sync, collector);
	status_change(sync, collector, STATUS_DEAD);
}

void sample_abandon(struct sync *sync, struct sync_collector *collector, int64_t last)
{
	bool polling = is_running_poll(collector);

	if (is_passive(collector))
		return;
	orders_cancel(sync, collector);
	if (polling)
		emit_order(sync, collector, ORDER_ABORT);
	if (collector->sampling.is_open && collector->sampling.sample.role == ROLE_BARRIER) {
		collector->sampling.sample.role = polling ? ROLE_FAILED : ROLE_EXTRA;
		collector->sampling.sample.barrier = NO_BARRIER;
	}
	if (collector->sampling.is_open && polling)
		close_sample(sync, collector);
	if (collector->stage == STAGE_READY)
		step_change(collector, ON_PLAN_OVER);
	while (collector->judging.owed <= min64(last, last_barrier_of(sync, collector)))
		judge_miss(sync, collector, polling ? MISS_TIMEOUT : judge_why_missed(collector));
}
