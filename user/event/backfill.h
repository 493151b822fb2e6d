/*
 * When a queue or a full disk drops events, this saves the ones that later events depend on: the
 * edges of spans, and the collectors' headers. Its memory is bounded.
 */
#pragma once

#include "base/array.h"
#include "event/drops.h"

/* A zeroed struct is empty. */
struct backfill {
	ARRAY(struct event *) marks;
	ARRAY(struct event *) headings; /* one for each collector and file */
	size_t mark_bytes;
};

static inline bool backfill_keeps(const struct event *event)
{
	return event->type == EVENT_MARK && event->mark.edge != EDGE_INSTANT;
}

/* Takes an event that is dropped, and adds what is really lost to `drops`. */
void backfill_drop(struct backfill *backfill, struct drops *drops, const struct event *event);
/*
 * Emits what replaces the gap: its marks, an EVENT_LOST at the time of `at` (see drops_take()), and
 * the headers. Returns how many events were lost.
 */
int64_t backfill_give(struct backfill *backfill, struct drops *drops, const struct event *at,
		      event_visitor *visit, void *context);
void backfill_free(struct backfill *backfill);
