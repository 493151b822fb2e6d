/*
 * Passive sources. A benchmark or a server must never be paused, and pausing can't move a tool that
 * only passes on its input. Their output is cut into bursts, which the table divides among the
 * rows.
 */
#include "control/sync/internal.h"

/*
 * The gap is short, so that quick samples keep their own times. If it splits a record, the parser
 * joins it again.
 */
#define QUIET_GAP_NS(period_ns) min64((period_ns) / 4, 20 * MS)
#define BURST_MAX_NS(period_ns) min64(period_ns, SECOND)
/* A runtime's own timers stay far below this share of a CPU. */
#define BUSY_PERCENT 3
/* A client that is this often awake in a rest is talking to its server. */
#define BUSY_WAKES 4
/* One busy rest may be start-up or garbage collection, so it takes two. */
#define TELLING_RESTS 2

void passive_close(struct sync *sync, struct sync_collector *collector)
{
	struct sampling *sampling = &collector->sampling;

	if (!sampling->is_open)
		return;
	sampling->is_open = false;
	sampling->sample.length_ns = sampling->last_ns - sampling->first_ns;
	sampling->sample.epoch = sync->epoch;
	sampling->sample.measured =
		sync->period_ns &&
		barrier_is_measured(sync, barrier_from(sync, sampling->first_ns, 1));
	emit(sync, collector, (struct event){.type = EVENT_SAMPLE, .sample = sampling->sample});
}

static int64_t close_due_ns(const struct sync *sync, const struct sync_collector *collector)
{
	const struct sampling *sampling = &collector->sampling;
	int64_t period_ns = likely_period_ns(sync);

	return sampling->is_open ? min64(sampling->last_ns + QUIET_GAP_NS(period_ns),
					 sampling->first_ns + BURST_MAX_NS(period_ns))
				 : NEVER;
}

void passive_write(struct sync *sync, struct sync_collector *collector, int64_t time_ns,
		   int64_t pid, int64_t size)
{
	struct sampling *sampling = &collector->sampling;

	if (close_due_ns(sync, collector) <= time_ns)
		passive_close(sync, collector);
	if (!sampling->is_open) {
		emit_at(sync, collector, time_ns,
			(struct event){.type = EVENT_WRITE, .write = {pid, size}});
		sampling->sample = (struct event_sample){
			.role = ROLE_PASSIVE,
			.barrier = NO_BARRIER,
			.instant_ns = time_ns,
			.window_ns =
				sampling->instant_ns ? time_ns - sampling->instant_ns : NO_DURATION,
			.lag_ns = NO_DURATION,
			.align = ALIGN_WRITE,
		};
		sampling->first_ns = sampling->instant_ns = time_ns;
		sampling->is_open = true;
	}
	sampling->last_ns = max64(sampling->last_ns, time_ns);
	sampling->sample.writes++;
}

bool passive_turn(struct sync *sync, struct sync_collector *collector, enum passive_cause cause,
		  int64_t value)
{
	int64_t last = sync->state == SYNC_RUNNING ? sync->barriers.to_open - 1 : -NEVER;

	if (!collector->setup.passive)
		return false;
	if (collector->process.parked)
		emit_order(sync, collector, ORDER_RELEASE);
	/* The open barriers are still waiting for this collector. */
	sample_abandon(sync, collector, last);
	if (collector->sampling.is_open)
		collector->sampling.sample.role = ROLE_PASSIVE;
	collector->setup.drive = collector->setup.passive;
	collector->presumption.is_held = false;
	collector->vetting.due_ns = NEVER;
	stage_change(collector, ON_LEARNING_DONE);
	step_change(collector, ON_PLAN_OVER);
	emit_order(sync, collector, ORDER_LEAVE_ALONE);
	emit_notice(sync, collector, NOTICE_MADE_PASSIVE, cause, value);
	status_change(sync, collector, STATUS_LIVE);
	sync->learning_changed = true;
	if (sync->state == SYNC_RUNNING && sync->barriers.first_measured == NEVER &&
	    barriers_are_only_watched(sync))
		barriers_begin_measuring(sync,
					 max64(sync->barriers.to_judge, barrier_in_reach(sync)));
	return true;
}

static bool needs_vetting(const struct sync_collector *collector)
{
	return collector->setup.is_unknown && collector->setup.passive;
}

bool passive_is_ruled_out(const struct sync_collector *collector)
{
	return !needs_vetting(collector) || collector->vetting.idle > 0;
}

void passive_vet(struct sync_collector *collector, int64_t from_ns, int64_t length_ns)
{
	collector->vetting.due_ns =
		needs_vetting(collector) && collector->vetting.idle < TELLING_RESTS ? from_ns
										    : NEVER;
	collector->vetting.length_ns = length_ns;
	collector->vetting.began_ns = 0;
}

static void judge_rest(struct sync *sync, struct sync_collector *collector, struct activity now)
{
	struct vetting *vetting = &collector->vetting;
	int64_t percent = 100 * abs64(now.cpu_ns - vetting->first.cpu_ns) /
			  max64(sync->now_ns - vetting->began_ns, 1);
	bool is_busy = percent >= BUSY_PERCENT ||
		       (now.is_connected && now.wakes - vetting->first.wakes >= BUSY_WAKES);

	vetting->busy = is_busy ? vetting->busy + 1 : 0;
	vetting->idle = is_busy ? 0 : vetting->idle + 1;
	vetting->first = now;
	if (now.listens)
		passive_turn(sync, collector, PASSIVE_SERVES, 0);
	else if (vetting->busy >= TELLING_RESTS)
		passive_turn(sync, collector, PASSIVE_WORKS, percent);
}

/* A tool with a schedule of its own either sleeps until each tick or reads counters at it. */
bool passive_check_relay(struct sync *sync, struct sync_collector *collector)
{
	const struct activity *rest = &collector->vetting.first;

	return needs_vetting(collector) && !aims_at(collector, BASIS_READ) &&
	       (rest->awaits_events || rest->is_connected) && !rest->has_sleeper &&
	       passive_turn(sync, collector, PASSIVE_RELAYS, 0);
}

int64_t passive_due_ns(const struct sync *sync, const struct sync_collector *collector)
{
	return is_passive(collector) ? close_due_ns(sync, collector) : collector->vetting.due_ns;
}

void passive_act(struct sync *sync, struct sync_collector *collector)
{
	struct vetting *vetting = &collector->vetting;
	struct activity now;

	if (passive_due_ns(sync, collector) > sync->now_ns)
		return;
	if (is_passive(collector)) {
		passive_close(sync, collector);
		return;
	}
	now = sync->output.look(sync->output.context, collector->index);
	if (vetting->began_ns) {
		vetting->due_ns = NEVER;
		judge_rest(sync, collector, now);
		return;
	}
	vetting->first = now;
	vetting->began_ns = sync->now_ns;
	vetting->due_ns = sync->now_ns + vetting->length_ns;
}
