#include "control/sync/internal.h"
#include "event/drops.h"

/*
 * A tool may print from its cache now and then. After this many samples in a row, it has stopped
 * reading.
 */
#define READLESS_MAX 3
/* Blindness shows only as it begins and ends, and the threads that cause it may wait long. */
#define BLINDNESS_NS(stride_ns) (2 * READLESS_MAX * (stride_ns) + SECOND)

static bool aligns_reads(const struct sync_collector *collector)
{
	return collector->setup.align == ALIGN_AUTO || collector->setup.align == ALIGN_READ;
}

/* Where no read can be seen, a known tool's release is nearer to its reading than its write is. */
void reading_begin(struct sync *sync, struct sync_collector *collector)
{
	const struct sync_collector_setup *setup = &collector->setup;
	bool is_blind = !sync->setup.visible_files && !setup->copies && aligns_reads(collector) &&
			(setup->align == ALIGN_READ || setup->live_files);
	bool is_released = !(sync->setup.watch_only && has_own_timer(collector));

	if (is_in_process(collector) && aligns_reads(collector))
		collector->reading.aim = setup->shares_instant ? BASIS_SHARED : BASIS_READ;
	else if ((setup->align == ALIGN_WAKE || is_blind) && is_released)
		collector->reading.aim = BASIS_RELEASE;
}

/* Reads that were followed by a long silence belong to no sample, unless they were of copies. */
static void forget_stray_reads(const struct sync *sync, struct sync_collector *collector,
			       int64_t time_ns)
{
	struct reads *coming = &collector->reading.coming;
	const struct plan *plan = &collector->plan;
	int64_t silence_ns = time_ns - coming->last_ns;

	if (collector->step == STEP_RELEASED && has_own_timer(collector) &&
	    coming->last_ns < plan->released_ns)
		silence_ns -= plan->released_ns - plan->hold_ns;
	if (!coming->copies && !ends_by_exiting(collector) &&
	    silence_ns > plan_gap_ns(sync, collector))
		*coming = (struct reads){0};
}

void reading_note_read(struct sync *sync, struct sync_collector *collector,
		       const struct sync_read *read)
{
	const struct sampling *sampling = &collector->sampling;
	bool is_of_open =
		sampling->is_open && (ends_by_exiting(collector) ||
				      read->time_ns < sampling->last_ns + sampling->gap_ns);
	struct reads *reads = is_of_open ? &collector->reading.open : &collector->reading.coming;

	if (read->is_merged) {
		reads->last_ns = reads->first_ns ? max64(reads->last_ns, read->time_ns) : 0;
		return;
	}
	/* A late sample has run into the next one, which reads the same copies again. */
	if (read->is_copy && read->file & reads->printed_copies & COUNTER_STAT)
		collector->copies.are_fresh = false;
	if (!is_of_open)
		forget_stray_reads(sync, collector, read->time_ns);
	if (!reads->first_ns) {
		reads->first_ns = read->time_ns;
		share_note_first_read(sync, collector);
		if (!is_of_open && collector->step == STEP_RELEASED &&
		    aims_at(collector, BASIS_READ) && leads_are_crowded(sync))
			emit_order(sync, collector, ORDER_EASE);
	}
	if (!reads->first_plain_ns && !read->by_spot_check)
		reads->first_plain_ns = read->time_ns;
	reads->last_ns = max64(reads->last_ns, read->time_ns);
	*(read->is_copy ? &reads->copies : &reads->live) |= read->file;
	if (read->is_copy && !aims_at(collector, BASIS_SHARED)) {
		collector->reading.aim = BASIS_SHARED;
		sync->leads_are_stale = true;
	}
}

static void aim_at_reads(struct sync_collector *collector)
{
	if (collector->reading.open.printed_ns && aligns_reads(collector) &&
	    !aims_at(collector, BASIS_SHARED))
		collector->reading.aim = BASIS_READ;
}

/*
 * A tool that sleeps between its read and its write may be held in that sleep. Returns how much
 * the hold delayed a write, if the read came before it.
 */
static int64_t held_since_ns(const struct sync_collector *collector, int64_t read_ns,
			     int64_t write_ns)
{
	const struct plan *plan = &collector->plan;

	return plan->delays && read_ns < plan->released_ns - collector->setup.tolerance_ns &&
			       plan->released_ns <= write_ns
		       ? max64(write_ns - plan->natural_ns, 0)
		       : 0;
}

void reading_open(const struct sync *sync, struct sync_collector *collector, int64_t time_ns)
{
	struct reading *reading = &collector->reading;

	reading->open = reading->coming;
	reading->open.printed_ns = reading->open.last_ns;
	reading->coming = (struct reads){0};
	reading->lag_counts = false;
	/* What a runtime reads as it starts shows no habit. */
	if (reading->open.first_ns && !collector->process.fresh)
		lags_add(&reading->to_write,
			 time_ns - reading->open.first_ns -
				 held_since_ns(collector, reading->open.first_ns, time_ns));
	collector->sampling.woke_ns = reading->open.copies ? reading->open.first_ns : time_ns;
	collector->spot.is_whole = spot_covers(sync, collector);
	collector->copies.are_fresh = collector->copies.are_new;
	collector->copies.are_new = false;
	aim_at_reads(collector);
}

/* The sample's first event that is visible without a spot check. */
static int64_t anchor_ns(const struct sync_collector *collector)
{
	const struct reads *reads = &collector->reading.open;

	return reads->first_plain_ns && reads->first_plain_ns <= reads->printed_ns
		       ? reads->first_plain_ns
		       : collector->sampling.first_ns;
}

/* Returns the reading's start, or 0 if nothing shows it. */
static int64_t find_start_ns(struct sync_collector *collector)
{
	const struct reads *reads = &collector->reading.open;
	const struct spot_check *spot = &collector->spot;
	bool is_seen = spot->is_whole || spot->lead_in.median_ns == 0;

	collector->reading.event.estimated = !is_seen;
	if (is_seen)
		return reads->printed_ns ? reads->first_ns : 0;
	if (reads->printed_ns && reads->first_ns < anchor_ns(collector))
		return min64(reads->first_ns, anchor_ns(collector) - spot->lead_in.median_ns);
	return anchor_ns(collector) - spot->lead_in.median_ns;
}

static void place_at(struct sync_collector *collector, int64_t instant_ns)
{
	struct event_sample *sample = &collector->sampling.sample;
	struct event_reading *event = &collector->reading.event;

	event->basis = collector->reading.aim;
	sample->align = ALIGN_READ;
	if (sample->role == ROLE_BARRIER)
		sample->error_ns += instant_ns - sample->instant_ns;
	if (sample->window_ns != NO_DURATION)
		sample->window_ns += instant_ns - sample->instant_ns;
	sample->instant_ns = collector->sampling.instant_ns = instant_ns;
}

bool reading_place(struct sync_collector *collector)
{
	const struct sampling *sampling = &collector->sampling;
	int64_t instant_ns = 0;

	collector->reading.event = (struct event_reading){
		.basis = aims_at(collector, BASIS_RELEASE) ? BASIS_RELEASE : BASIS_WRITE};
	if (aims_at(collector, BASIS_SHARED) && collector->copies.are_fresh)
		instant_ns = collector->copies.taken_ns;
	else if (aims_at(collector, BASIS_READ))
		instant_ns = find_start_ns(collector);
	if (!instant_ns)
		return !aims_at(collector, BASIS_READ);
	/* A spot check's estimate can't be from before the collector could run. */
	if (collector->reading.event.estimated && sampling->sample.lag_ns != NO_DURATION)
		instant_ns = max64(instant_ns, sampling->first_ns - sampling->sample.lag_ns);
	place_at(collector, instant_ns);
	return true;
}

/* A read that the observer missed is taken to have come as long before the write as usual. */
static void allow_for_blindness(struct sync *sync, struct sync_collector *collector)
{
	const struct sampling *sampling = &collector->sampling;
	struct reading *reading = &collector->reading;

	if (reading->event.basis == BASIS_READ && reading->unseen > 0) {
		emit(sync, collector, event_lost(LOSS_OBSERVER, reading->unseen, 0));
		reading->unseen = 0;
	}
	if (reading->event.basis != BASIS_WRITE || !aligns_reads(collector) || !sync->blind_ns ||
	    sampling->first_ns - sync->blind_ns > BLINDNESS_NS(stride_ns(sync, collector)))
		return;
	if (aims_at(collector, BASIS_READ) && reading->to_write.count > 0) {
		int64_t read_ns = sampling->first_ns - reading->to_write.median_ns;

		read_ns -= held_since_ns(collector, read_ns, sampling->first_ns);
		reading->event.estimated = true;
		place_at(collector, read_ns);
		if (reading->lag_counts)
			relearn_from_reading(sync, collector, read_ns);
	} else if (sampling->sample.role == ROLE_BARRIER) {
		reading->unseen += barrier_is_measured(sync, sampling->sample.barrier);
	}
}

/* Some tools print a header, or a blank line, before they read. */
void reading_note_write(struct sync *sync, struct sync_collector *collector)
{
	struct reads *reads = &collector->reading.open;
	bool is_first = !reads->printed_ns && reads->last_ns;

	reads->printed_ns = reads->last_ns;
	reads->printed_copies = reads->copies;
	if (!is_first || collector->sampling.is_tail)
		return;
	aim_at_reads(collector);
	reading_place(collector);
	judge_sample(sync, collector);
}

void reading_note_fetch(struct sync_collector *collector, int64_t began_ns, int64_t ended_ns,
			int64_t window_ns)
{
	collector->reading.open =
		(struct reads){began_ns,
			       began_ns,
			       ended_ns,
			       ended_ns,
			       .copies = collector->setup.copies,
			       .live = collector->setup.live_files | COUNTER_OTHER};
	collector->sampling.woke_ns = began_ns;
	collector->reading.own_window_ns = window_ns;
}

/* The files that it is known to read, and whose reads only a spot check would show. */
static unsigned hidden_files(const struct sync *sync, const struct sync_collector *collector)
{
	if (is_in_process(collector))
		return 0;
	return (collector->setup.live_files | collector->spot.files) & ~sync->setup.visible_files &
	       ~collector->setup.copies;
}

static void learn_from_spot_check(const struct sync *sync, struct sync_collector *collector)
{
	const struct reads *reads = &collector->reading.open;
	struct spot_check *spot = &collector->spot;

	spot->count++;
	if (!reads->printed_ns)
		return;
	spot->files |= reads->live & ~sync->setup.visible_files;
	lags_add(&spot->lead_in, anchor_ns(collector) - reads->first_ns);
	lags_add(&spot->tail, collector->sampling.first_ns - reads->printed_ns);
}

static void measure_span(const struct sync *sync, struct sync_collector *collector)
{
	const struct sampling *sampling = &collector->sampling;
	const struct reads *reads = &collector->reading.open;
	struct event_reading *event = &collector->reading.event;
	bool is_read = event->basis == BASIS_READ || event->basis == BASIS_SHARED;
	int64_t start_ns = is_read ? sampling->sample.instant_ns : reads->first_ns;
	int64_t end_ns = reads->live ? reads->printed_ns : 0;

	event->span_ns = event->live_ns = NO_DURATION;
	event->span_estimated =
		is_read && hidden_files(sync, collector) && !collector->spot.is_whole;
	if (event->span_estimated)
		end_ns = max64(end_ns, sampling->first_ns - collector->spot.tail.median_ns);
	if (event->basis == BASIS_SHARED && end_ns)
		event->live_ns = max64((sampling->woke_ns + end_ns) / 2 - start_ns, 0);
	if (event->basis == BASIS_SHARED)
		end_ns = max64(end_ns, collector->copies.done_ns);
	if (end_ns &&
	    (is_read || is_in_process(collector) || sync->setup.visible_files == COUNTERS_ALL))
		event->span_ns = max64(end_ns - start_ns, 0);
}

static void review_aim(struct sync *sync, struct sync_collector *collector)
{
	struct reading *reading = &collector->reading;

	reading->readless = reading->event.basis == BASIS_WRITE ? reading->readless + 1 : 0;
	if (reading->readless >= READLESS_MAX && aims_at(collector, BASIS_READ))
		reading->aim = BASIS_WRITE;
	if (reading->event.basis == BASIS_READ && reading->lag_counts && !reading->event.estimated)
		relearn_from_reading(sync, collector, collector->sampling.sample.instant_ns);
}

void reading_close(struct sync *sync, struct sync_collector *collector)
{
	struct event_sample *sample = &collector->sampling.sample;
	struct event_reading *event = &collector->reading.event;
	const struct reads *reads = &collector->reading.open;
	bool is_whole_sample = !collector->sampling.is_tail && sample->role != ROLE_FAILED;

	spot_end(sync, collector);
	if (is_whole_sample) {
		if (collector->spot.is_whole)
			learn_from_spot_check(sync, collector);
		reading_place(collector);
		allow_for_blindness(sync, collector);
		review_aim(sync, collector);
	}
	event->stale = share_is_stale(collector);
	if (event->stale) {
		/* A stale reading can't be the start of the next window. */
		collector->sampling.instant_ns = 0;
		sample->role = sample->role == ROLE_BARRIER ? ROLE_EXTRA : sample->role;
		sample->barrier = NO_BARRIER;
	}
	measure_span(sync, collector);
	event->window_ns = collector->reading.own_window_ns;
	event->files = reads->copies | reads->live;
	event->copies = aims_at(collector, BASIS_SHARED) ? collector->setup.copies : 0;
	event->visible =
		collector->spot.is_whole ? COUNTERS_ALL : sync->setup.visible_files | event->copies;
	event->copy_runnable = event->basis == BASIS_SHARED ? share_copy_runnable(sync) : 0;
	event->live_runnable = share_live_runnable(sync, collector);
	emit(sync, collector, (struct event){.type = EVENT_READING, .reading = *event});
}
