#include "record/cutter.h"

#include <sys/eventfd.h>

#include "base/array.h"
#include "base/clock.h"
#include "event/context.h"
#include "event/notice.h"
#include "record/flight_buffer.h"

/* A run's first row begins at the barrier that ended the run before, if that closed so lately. */
#define FRESH_NS (100 * MS)
/* A collector that misses so many barriers is not waited for any longer. */
#define WAITS_MOST 3
#define RECENT_BYTES_MAX (64 << 20)
#define NOTICES_MAX 256

enum stage {
	STAGE_FIRST,   /* sync/ says when the first run measures */
	STAGE_WAITING, /* for a barrier at which the first row can begin */
	STAGE_MEASURING,
	STAGE_OVER,    /* the run takes nothing more of the collectors */
	STAGE_PARTING, /* the collectors end with this run */
	STAGE_BETWEEN,
};

struct cutter {
	struct milestones *milestones;
	enum stage stage;
	struct grid grid;

	struct flight_buffer *recent; /* the collectors' events since the last barrier but one */
	size_t count, closed_count;   /* of those, in all and up to the last barrier */
	ARRAY(struct event *) notices;
	struct event closed; /* the last EVENT_BARRIER */
	int64_t latest;      /* the last barrier that has a sample or a miss */
	bool is_locked, is_spoiled;

	int64_t quiet_since_ns;
	int waits;
	int64_t from_ns; /* the barriers after this are measured */
	_Atomic int64_t finish_ns;
};

struct outlet {
	event_visitor *give;
	void *context;
	struct moment began;
};

struct cutter *cutter_new(struct milestones *milestones)
{
	struct cutter *cutter = xcalloc(1, sizeof(*cutter));

	cutter->milestones = milestones;
	cutter->recent = flight_buffer_new();
	cutter->finish_ns = NEVER;
	return cutter;
}

void cutter_free(struct cutter *cutter)
{
	if (!cutter)
		return;
	flight_buffer_free(cutter->recent);
	ARRAY_EACH (notice, cutter->notices)
		free(*notice);
	FREE_ALL(cutter->notices.at, cutter);
}

static bool is_of_collectors(const struct event *event)
{
	switch (event->type) {
	case EVENT_CLOCK:
	case EVENT_PERIOD:
	case EVENT_BARRIER:
	case EVENT_LOCK:
		return true;
	case EVENT_NOTICE:
	case EVENT_LOST:
	case EVENT_EDGE:
		return false;
	default:
		return event->collector != NO_COLLECTOR;
	}
}

/* Each is told once, and holds for as long as the collector runs. */
static bool is_lasting(const struct event *notice)
{
	switch (notice->notice.code) {
	case NOTICE_WAKE_ALIGNED:
	case NOTICE_UNEVEN_READING:
	case NOTICE_OWN_SCHEDULE:
	case NOTICE_REDRIVEN:
	case NOTICE_STRETCHED:
		return true;
	default:
		return false;
	}
}

static void note_condition(struct cutter *cutter, const struct event *event)
{
	if (event->type == EVENT_NOTICE && is_lasting(event) && cutter->notices.count < NOTICES_MAX)
		ARRAY_ADD(cutter->notices, event_clone(event));
	else if (event->type == EVENT_NOTICE)
		cutter->is_spoiled |= event->notice.code != NOTICE_TEXT;
	cutter->is_spoiled |= event->type == EVENT_EXIT || event->type == EVENT_LOST ||
			      (event->type == EVENT_CLOCK && event->clock.step_ns != 0);
	if (event->type == EVENT_LOCK)
		cutter->is_locked = event->lock.locked;
	else if (event->type == EVENT_MISS)
		cutter->latest = max64(cutter->latest, event->miss.barrier);
	else if (event->type == EVENT_SAMPLE && event->sample.role == ROLE_BARRIER)
		cutter->latest = max64(cutter->latest, event->sample.barrier);
}

static void set_measured(struct event *event, bool is_measured)
{
	if (event->type == EVENT_SAMPLE)
		event->sample.measured = is_measured;
	else if (event->type == EVENT_MISS)
		event->miss.measured = is_measured;
	else if (event->type == EVENT_BARRIER)
		event->barrier.measured = is_measured;
}

static void remember(struct cutter *cutter, struct event event)
{
	size_t dropped = event.type == EVENT_BARRIER ? cutter->closed_count : 0;

	/* A checkpoint would restate the first lock, which may be long lost. */
	if (event.type == EVENT_LOCK)
		return;
	set_measured(&event, false);
	flight_buffer_add(cutter->recent, &event);
	cutter->count++;
	for (size_t i = 0; i < dropped || flight_buffer_bytes(cutter->recent) > RECENT_BYTES_MAX;
	     i++) {
		flight_buffer_drop_oldest(cutter->recent);
		cutter->count--;
		cutter->closed_count -= cutter->closed_count > 0;
	}
	if (event.type != EVENT_BARRIER)
		return;
	cutter->closed = event;
	cutter->closed_count = cutter->count;
}

/* On the monotonic clock, which a step of the wall clock leaves in order. NEVER if it has none. */
static int64_t instant_of(const struct cutter *cutter, const struct event *event)
{
	struct moment instant;

	return grid_barrier_of(&cutter->grid, event, &instant) ? instant.time_ns : NEVER;
}

static struct event stamped(struct event event, const struct event *like)
{
	event.time_ns = like->time_ns;
	event.wall_ns = like->wall_ns;
	return event;
}

static struct event measure_edge(enum edge edge, int64_t barrier, const struct event *like)
{
	return stamped((struct event){.type = EVENT_MEASURE,
				      .collector = NO_COLLECTOR,
				      .measure = {edge, barrier}},
		       like);
}

static void begin_measuring(struct cutter *cutter, int64_t first)
{
	struct event barrier = {.type = EVENT_BARRIER,
				.barrier = {first, .epoch = cutter->grid.epoch}};

	cutter->stage = STAGE_MEASURING;
	cutter->from_ns = instant_of(cutter, &barrier) - cutter->grid.period_ns / 2;
}

static bool is_complete(const struct event *barrier)
{
	return barrier->barrier.due > 0 && barrier->barrier.sampled == barrier->barrier.due;
}

/* A row that reached back past that barrier would hold the work of another run. */
static void consider_beginning(struct cutter *cutter, const struct outlet *outlet)
{
	const struct event *closed = &cutter->closed;
	struct event begin = measure_edge(
		EDGE_BEGIN, max64(closed->barrier.barrier, cutter->latest) + 1, closed);

	if (instant_of(cutter, closed) < cutter->quiet_since_ns ||
	    ((!is_complete(closed) || cutter->latest > closed->barrier.barrier) &&
	     cutter->waits++ < WAITS_MOST))
		return;
	begin_measuring(cutter, begin.measure.barrier);
	outlet->give(outlet->context, &begin);
	milestones_note(cutter->milestones, &begin);
}

static void give_restated(void *context, const struct event *event)
{
	const struct outlet *outlet = context;
	struct event moved = *event;

	if (moved.time_ns < outlet->began.time_ns) {
		moved.time_ns = outlet->began.time_ns;
		moved.wall_ns = outlet->began.wall_ns;
	}
	outlet->give(outlet->context, &moved);
}

static void open_run(struct cutter *cutter, const struct event *run, struct outlet *outlet)
{
	struct event first = *run;
	struct event lock = {.type = EVENT_LOCK,
			     .collector = NO_COLLECTOR,
			     .lock = {true, cutter->closed.barrier.barrier}};

	first.time_ns = min64(flight_buffer_oldest_ns(cutter->recent), run->time_ns);
	first.wall_ns -= run->time_ns - first.time_ns;
	outlet->began = moment_of(&first);
	outlet->give(outlet->context, &first);
	flight_buffer_replay(cutter->recent, give_restated, outlet);
	lock = stamped(lock, run);
	if (cutter->is_locked)
		outlet->give(outlet->context, &lock);
	ARRAY_EACH (notice, cutter->notices) {
		struct event again = stamped(**notice, run);

		outlet->give(outlet->context, &again);
	}
	cutter->stage = STAGE_WAITING;
	cutter->waits = 0;
	cutter->finish_ns = NEVER;
	if (run->time_ns - cutter->closed.time_ns < FRESH_NS &&
	    run->time_ns - instant_of(cutter, &cutter->closed) < cutter->grid.period_ns / 2)
		consider_beginning(cutter, outlet);
}

static void measure(struct cutter *cutter, struct event event, const struct outlet *outlet)
{
	int64_t period_ns = cutter->grid.period_ns, at_ns = instant_of(cutter, &event);
	int64_t until_ns = cutter->finish_ns + period_ns;
	bool is_measured = at_ns == NEVER ? event.type == EVENT_SAMPLE && event.sample.measured
					  : at_ns > cutter->from_ns && at_ns < until_ns;
	struct event end;

	set_measured(&event, is_measured);
	outlet->give(outlet->context, &event);
	if (event.type != EVENT_BARRIER || at_ns < until_ns - period_ns)
		return;
	end = measure_edge(EDGE_END, event.barrier.barrier - !is_measured, &event);
	outlet->give(outlet->context, &end);
	cutter->stage = STAGE_OVER;
	cutter->milestones->is_cut = true;
	eventfd_write(cutter->milestones->fd, 1);
}

static void take_of_collectors(struct cutter *cutter, struct event event,
			       const struct outlet *outlet)
{
	grid_feed(&cutter->grid, &event);
	remember(cutter, event);
	if (cutter->stage == STAGE_MEASURING) {
		measure(cutter, event, outlet);
		return;
	}
	set_measured(&event, false);
	if (cutter->stage != STAGE_OVER && cutter->stage != STAGE_BETWEEN)
		outlet->give(outlet->context, &event);
	if (cutter->stage == STAGE_WAITING && event.type == EVENT_BARRIER)
		consider_beginning(cutter, outlet);
}

/* sync/ begins to measure once, and ends only when it is interrupted or fails. */
static void take_measure(struct cutter *cutter, const struct event *event,
			 const struct outlet *outlet)
{
	if (event->measure.edge == EDGE_BEGIN)
		begin_measuring(cutter, event->measure.barrier);
	if (cutter->stage == STAGE_MEASURING)
		outlet->give(outlet->context, event);
	if (event->measure.edge == EDGE_BEGIN)
		return;
	cutter->is_spoiled = true;
	if (cutter->stage < STAGE_OVER)
		cutter->stage = STAGE_PARTING;
}

void cutter_take(struct cutter *cutter, const struct event *event, event_visitor *give,
		 void *context)
{
	struct outlet outlet = {give, .context = context};

	note_condition(cutter, event);
	if (is_of_collectors(event))
		take_of_collectors(cutter, *event, &outlet);
	else if (event->type == EVENT_MEASURE)
		take_measure(cutter, event, &outlet);
	else if (cutter->stage != STAGE_BETWEEN)
		give(context, event);
	else if (event->type == EVENT_RUN)
		open_run(cutter, event, &outlet);
	if (event->type == EVENT_END)
		cutter->stage = STAGE_BETWEEN;
}

void cutter_finish(struct cutter *cutter, int64_t time_ns)
{
	cutter->finish_ns = time_ns;
}

bool cutter_can_go_on(const struct cutter *cutter)
{
	return !cutter->is_spoiled && is_complete(&cutter->closed);
}

void cutter_note_other_work(struct cutter *cutter)
{
	cutter->quiet_since_ns = clock_now_ns();
}
