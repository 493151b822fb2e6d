/* Where a stream's barriers lie on its two clocks, and so what the times that users give mean. */
#pragma once

#include "read/source/moment.h"
#include "read/table/writer.h"

/* A zeroed struct knows nothing yet. */
struct grid {
	int64_t wall_offset_ns;
	int64_t epoch;
	int64_t old_wall_offset_ns; /* for a barrier of the epoch before */
	int64_t period_ns;
	int64_t offset_ns;
	int64_t origin_ns; /* the first row's barrier, on CLOCK_MONOTONIC */
	bool has_origin;
	bool has_clock;
	bool in_checkpoint;
};

/* Takes every event, in order. */
void grid_feed(struct grid *grid, const struct event *event);
/* The instant of the barrier that a sample, a miss or a barrier event is for, if it has one. */
bool grid_barrier_of(const struct grid *grid, const struct event *event, struct moment *instant);
struct moment grid_moment(const struct grid *grid, int64_t time_ns);
/*
 * The last instant that the bound stands for: times are shown to the microsecond, so that is all of
 * one. No bound is WHEN_END. Returns false for a duration while there is no first row.
 */
bool grid_last_of(const struct grid *grid, struct bound bound, struct when *when);
/* The instant just before the bound. No bound is WHEN_START. */
bool grid_before(const struct grid *grid, struct bound bound, struct when *when);
/* bound_parse() for an option that may be NULL. Logs why it fails. */
int grid_read_bound(const char *option, const char *text, struct bound *bound);
/* The same for --from and --to, which must be in order. */
int grid_read_range(const char *from, const char *to, struct bound range[2]);
