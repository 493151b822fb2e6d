/* Instants in a stream, and the times that users ask for. */
#pragma once

#include "event/event.h"

struct moment {
	int64_t time_ns; /* CLOCK_MONOTONIC of the run's host */
	int64_t wall_ns;
};

/* An instant on one of the two clocks. */
struct when {
	bool is_wall;
	int64_t ns;
};

#define WHEN_START ((struct when){false, -1})
#define WHEN_END ((struct when){false, INT64_MAX})

static inline struct moment moment_of(const struct event *event)
{
	return (struct moment){event->time_ns, event->wall_ns};
}

static inline int64_t moment_on(struct moment moment, struct when when)
{
	return when.is_wall ? moment.wall_ns : moment.time_ns;
}

static inline bool moment_is_after(struct moment moment, struct when when)
{
	return moment_on(moment, when) > when.ns;
}

/* The later of the two on each clock, which never goes back even where the wall clock does. */
static inline struct moment moment_latest(struct moment one, struct moment other)
{
	return (struct moment){one.time_ns > other.time_ns ? one.time_ns : other.time_ns,
			       one.wall_ns > other.wall_ns ? one.wall_ns : other.wall_ns};
}
