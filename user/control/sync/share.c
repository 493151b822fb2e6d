#include "control/sync/internal.h"

/*
 * The timing thread spins while it waits for a read, so it waits only for one that is about to
 * come. If that read is late, the shared reading is still well within the tolerance.
 */
#define MEETING_LAG_MAX_NS MS
#define MEETING_PATIENCE_NS(tolerance_ns) min64((tolerance_ns)*3 / 4, 750 * US)
/*
 * A collector that writes on the barrier may or may not be runnable during the shared reading. With
 * more such collectors than this, the run queue can't be corrected to within one.
 */
#define UNSURE_RUNNABLE_MAX 2
/* A collector with a longer lag than this is probably waiting for something, and not running. */
#define BUSY_LAG_MAX_NS (20 * MS)
/* A collector is in the run queue for a moment before its first read, and after its last write. */
#define AWAKE_MARGIN_NS (200 * US)

static bool awaits_reading(const struct sync_collector *collector, int64_t aimed_ns)
{
	return aims_at(collector, BASIS_SHARED) && collector->plan.aimed_ns == aimed_ns &&
	       (collector->step == STEP_PLANNED || collector->step == STEP_HELD);
}

/* Returns whether anybody was waiting for it. */
static bool move_reading(struct sync *sync, int64_t aimed_ns, int64_t time_ns)
{
	bool is_awaited = false;

	FOR_EACH_COLLECTOR (collector, sync) {
		if (!awaits_reading(collector, aimed_ns))
			continue;
		collector->plan.release_ns = time_ns - leads_get_ns(sync, collector);
		refresh_due(sync, collector);
		is_awaited = true;
	}
	return is_awaited;
}

/*
 * How soon a released collector reads varies, above all on an idle machine. If it is the only one
 * that takes its own reading, the shared one is taken as soon as its first read is seen.
 */
void share_meet(struct sync *sync, const struct sync_collector *reader)
{
	const struct plan *plan = &reader->plan;
	bool will_be_seen = reader->spot.lead_in.median_ns == 0 ||
			    (reader->spot.is_on && sync->spot_check_since_ns < NEVER);
	int64_t until_ns = plan->aimed_ns +
			   (will_be_seen ? MEETING_PATIENCE_NS(reader->setup.tolerance_ns) : 0);

	if (!aims_at(reader, BASIS_READ) || is_in_process(reader) || sync->crowd != 1 ||
	    sync->setup.cpus < 2 || !plan->delays ||
	    plan->aimed_ns - plan->released_ns > MEETING_LAG_MAX_NS ||
	    !move_reading(sync, plan->aimed_ns, until_ns))
		return;
	sync->meeting.reader = will_be_seen ? reader : NULL;
	sync->meeting.until_ns = until_ns;
}

void share_note_first_read(struct sync *sync, const struct sync_collector *reader)
{
	if (sync->meeting.reader == reader && sync->meeting.until_ns > sync->now_ns)
		move_reading(sync, reader->plan.aimed_ns, sync->now_ns - US);
}

static void take_reading(struct sync *sync, struct sync_collector *collector)
{
	if (sync->shared.due_ns == collector->plan.aimed_ns)
		return;
	sync->meeting.until_ns = 0;
	sync->shared.due_ns = collector->plan.aimed_ns;
	sync->shared.taken_ns = emit_order(sync, collector, ORDER_READ);
	sync->shared.done_ns = 0;
	sync->shared.is_counted = false;
}

bool share_serve(struct sync *sync, struct sync_collector *collector)
{
	struct reads *unprinted = &collector->reading.coming;
	int64_t ran_until_ns =
		collector->step == STEP_HELD ? collector->plan.hold_ns : sync->now_ns;
	bool has_begun = unprinted->copies != 0;
	int64_t served_ns;

	take_reading(sync, collector);
	collector->copies.are_new = false;
	if (sync->shared.taken_ns < 0 ||
	    (has_begun && ran_until_ns - unprinted->last_ns < plan_gap_ns(sync, collector)))
		return false;
	served_ns = emit_order(sync, collector, ORDER_SERVE);
	if (served_ns < 0)
		return false;
	if (!sync->shared.done_ns)
		sync->shared.done_ns = served_ns;
	*unprinted = (struct reads){0};
	collector->copies = (struct copies_state){
		.taken_ns = sync->shared.taken_ns,
		.done_ns = sync->shared.done_ns,
		/*
		 * If it has read old copies and printed nothing, its next rates will start from
		 * those. Before its first row, that does no harm.
		 */
		.are_new = !has_begun || collector->plan.barrier == NO_BARRIER,
	};
	return true;
}

bool share_is_stale(const struct sync_collector *collector)
{
	return aims_at(collector, BASIS_SHARED) && !collector->copies.are_fresh;
}

struct stretch {
	int64_t from_ns;
	int64_t until_ns;
};

/* When it was last awake for a sample, or still is. */
static struct stretch awake_stretch(const struct sync_collector *collector)
{
	const struct sampling *sampling = &collector->sampling;
	const struct plan *plan = &collector->plan;
	int64_t lag_ns = sampling->sample.lag_ns;

	if (collector->step == STEP_RELEASED && !sampling->is_open)
		return (struct stretch){plan->released_ns + plan->asleep_ns, NEVER};
	if (lag_ns == NO_DURATION || collector->learning.timer == TIMER_COUNTDOWN)
		lag_ns = collector->lags.median_ns;
	return (struct stretch){
		min64(sampling->first_ns - lag_ns, collector->reading.open.first_ns ?: NEVER),
		sampling->last_ns};
}

/* Call this after the samples have shown who was awake during the shared reading. */
int64_t share_copy_runnable(struct sync *sync)
{
	int64_t at_ns = sync->shared.taken_ns;
	int64_t unsure = 0;

	if (sync->shared.is_counted)
		return sync->shared.runnable;
	sync->shared.is_counted = true;
	sync->shared.runnable = 0;
	FOR_EACH_COLLECTOR (other, sync) {
		struct stretch awake = awake_stretch(other);

		if (aims_at(other, BASIS_SHARED) || is_passive(other) || awake.from_ns > at_ns ||
		    at_ns - awake.from_ns > BUSY_LAG_MAX_NS)
			continue;
		sync->shared.runnable += awake.until_ns > at_ns;
		unsure += aims_at(other, BASIS_WRITE);
	}
	if (unsure > UNSURE_RUNNABLE_MAX)
		sync->shared.runnable = NO_COUNT;
	return sync->shared.runnable;
}

/* If other collectors woke at the same moment, this one may have counted any number of them. */
int64_t share_live_runnable(const struct sync *sync, const struct sync_collector *collector)
{
	struct stretch own = awake_stretch(collector);

	if (sync->setup.watch_only)
		return 0;
	FOR_EACH_COLLECTOR (other, sync) {
		struct stretch awake = awake_stretch(other);

		if (other != collector && !is_passive(other) &&
		    awake.from_ns - AWAKE_MARGIN_NS < own.until_ns &&
		    own.from_ns - AWAKE_MARGIN_NS < awake.until_ns)
			return NO_COUNT;
	}
	return 0;
}
