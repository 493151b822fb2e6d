#include "read/index/grid.h"

#include <errno.h>

#include "base/clock.h"
#include "base/log.h"
#include "base/number.h"

/* So that sums of times from a damaged stream do not overflow. */
static int64_t sane(int64_t time_ns)
{
	return clamp64(time_ns, -NEVER + 1, NEVER - 1);
}

static bool find_barrier(const struct grid *grid, int64_t barrier, int64_t epoch,
			 struct moment *instant)
{
	if (grid->period_ns <= 0 || barrier < 0 || barrier > NEVER / grid->period_ns)
		return false;
	instant->wall_ns = sane(barrier * grid->period_ns + grid->offset_ns);
	instant->time_ns = sane(instant->wall_ns - (epoch < grid->epoch ? grid->old_wall_offset_ns
									: grid->wall_offset_ns));
	return true;
}

bool grid_barrier_of(const struct grid *grid, const struct event *event, struct moment *instant)
{
	if (grid->in_checkpoint)
		return false;
	if (event->type == EVENT_BARRIER)
		return find_barrier(grid, event->barrier.barrier, event->barrier.epoch, instant);
	if (event->type == EVENT_MISS)
		return find_barrier(grid, event->miss.barrier, event->miss.epoch, instant);
	return event->type == EVENT_SAMPLE && event->sample.role == ROLE_BARRIER &&
	       find_barrier(grid, event->sample.barrier, event->sample.epoch, instant);
}

/* The reports between steps differ only by the noise of reading two clocks. */
static void take_clock(struct grid *grid, const struct event *event)
{
	if (grid->has_clock && !grid->in_checkpoint && event->clock.step_ns == 0 &&
	    event->clock.epoch == grid->epoch)
		return;
	grid->old_wall_offset_ns = grid->wall_offset_ns;
	grid->wall_offset_ns = sane(event->clock.offset_ns);
	grid->epoch = event->clock.epoch;
	grid->has_clock = true;
}

/* A whole run says ahead which barrier is its first row; a snapshot has only the row itself. */
static void find_origin(struct grid *grid, const struct event *event)
{
	struct moment instant = {0};

	if (event->type == EVENT_MEASURE && event->measure.edge == EDGE_BEGIN)
		grid->has_origin =
			find_barrier(grid, event->measure.barrier, grid->epoch, &instant);
	else if ((event->type == EVENT_BARRIER && event->barrier.measured) ||
		 (event->type == EVENT_SAMPLE && event->sample.measured))
		grid->has_origin = grid_barrier_of(grid, event, &instant);
	grid->origin_ns = instant.time_ns;
}

void grid_feed(struct grid *grid, const struct event *event)
{
	if (event->type == EVENT_RUN && !grid->has_clock) {
		grid->wall_offset_ns = sane(sane(event->wall_ns) - sane(event->time_ns));
	} else if (event->type == EVENT_CLOCK) {
		take_clock(grid, event);
	} else if (event->type == EVENT_PERIOD) {
		grid->period_ns = clamp64(event->period.period_ns, 0, NEVER / 8);
		grid->offset_ns = sane(event->period.offset_ns);
	} else if (event->type == EVENT_CHECKPOINT) {
		grid->in_checkpoint = event->checkpoint.edge == EDGE_BEGIN;
	} else if (!grid->has_origin && !grid->in_checkpoint) {
		find_origin(grid, event);
	}
}

struct moment grid_moment(const struct grid *grid, int64_t time_ns)
{
	return (struct moment){time_ns, sane(time_ns) + grid->wall_offset_ns};
}

static bool resolve(const struct grid *grid, struct bound bound, struct when *when)
{
	when->is_wall = bound.kind == BOUND_WALL;
	when->ns = sane(bound.ns) + (when->is_wall ? 0 : grid->origin_ns);
	return when->is_wall || grid->has_origin;
}

bool grid_last_of(const struct grid *grid, struct bound bound, struct when *when)
{
	*when = WHEN_END;
	if (bound.kind == BOUND_NONE)
		return true;
	if (!resolve(grid, bound, when))
		return false;
	when->ns += when->is_wall && when->ns % US == 0 ? US - 1 : 0;
	return true;
}

bool grid_before(const struct grid *grid, struct bound bound, struct when *when)
{
	*when = WHEN_START;
	if (bound.kind == BOUND_NONE)
		return true;
	if (!resolve(grid, bound, when))
		return false;
	when->ns--;
	return true;
}

int grid_read_bound(const char *option, const char *text, struct bound *bound)
{
	*bound = (struct bound){0};
	if (text && bound_parse(text, bound) < 0)
		return log_fail(-EINVAL,
				"%s: '%s' is neither a duration, such as 90s, nor a time, such as "
				"2026-01-31T14:05:00Z",
				option, text);
	return 0;
}

int grid_read_range(const char *from, const char *to, struct bound range[2])
{
	if (grid_read_bound("--from", from, &range[0]) < 0 ||
	    grid_read_bound("--to", to, &range[1]) < 0)
		return -EINVAL;
	if (range[0].kind == range[1].kind && range[0].ns > range[1].ns)
		return log_fail(-EINVAL, "--from %s is later than --to %s", from, to);
	return 0;
}
