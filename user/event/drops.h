/* Counts the events that a bounded queue drops, until an EVENT_LOST can take their place. */
#pragma once

#include "event/context.h"

/* Set `where`, and leave the rest zero. */
struct drops {
	enum loss where;
	int64_t events, bytes;
	struct moment latest;
};

static inline struct event event_lost(enum loss where, int64_t events, int64_t bytes)
{
	return (struct event){.type = EVENT_LOST,
			      .collector = NO_COLLECTOR,
			      .lost = {where, events, bytes},
			      .text = "",
			      .data = ""};
}

/*
 * Whether the loss may include both the end of one sample and the start of a later one. If so,
 * earlier output may not belong to the next sample, even if the sizes agree.
 */
static inline bool loss_may_join_samples(const struct event *event)
{
	return event->type == EVENT_LOST && event->lost.where != LOSS_OBSERVER &&
	       event->lost.where != LOSS_OUTPUT && event->lost.where != LOSS_NETWORK;
}

/* With `unfolds`, a dropped EVENT_LOST counts as all that it stood for, and not as one event. */
static inline void drops_add(struct drops *drops, const struct event *dropped, bool unfolds)
{
	unfolds &= dropped->type == EVENT_LOST;
	sane_add(&drops->events, unfolds ? dropped->lost.events : 1);
	sane_add(&drops->bytes, unfolds ? dropped->lost.bytes : (int64_t)dropped->size);
	drops->latest = moment_of(dropped);
}

/* Returns false if none was dropped since the last call. `at`, unless NULL, gives the time. */
static inline bool drops_take(struct drops *drops, const struct event *at, struct event *lost)
{
	*lost = event_lost(drops->where, drops->events, drops->bytes);
	lost->time_ns = at ? at->time_ns : drops->latest.time_ns;
	lost->wall_ns = at ? at->wall_ns : drops->latest.wall_ns;
	drops->events = drops->bytes = 0;
	return lost->lost.events > 0;
}
