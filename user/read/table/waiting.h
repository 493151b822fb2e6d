/* A collector's samples that wait for their barrier's event, which a slow poll holds up. */
#pragma once

#include "read/table/columns.h"

struct waiting {
	struct waiting *next;
	int64_t barrier;
	int64_t epoch;
	int64_t time_ns; /* of the barrier, on CLOCK_MONOTONIC; or NO_TIME */
	int64_t serial;  /* of its first record */
	struct table_sample sample;
	struct cells cells;
};

/* A zeroed struct is empty. */
struct waiting_list {
	struct waiting *first, *last;
	size_t count, cell_count;
	struct waiting *spare; /* the last that was dropped, whose memory serves the next */
	int64_t overflowed;    /* samples that were dropped for lack of room */
};

/* One with no values yet, for waiting_add() to take over. */
struct waiting *waiting_new(struct waiting_list *list, int64_t barrier, int64_t epoch);
void waiting_add(struct waiting_list *list, struct waiting *waiting);
/* NULL if there is none. Those at the front that are for earlier barriers are dropped. */
struct waiting *waiting_find(struct waiting_list *list, const struct event_barrier *barrier);
/* More than half of its room is taken. */
bool waiting_is_filling(const struct waiting_list *list);
void waiting_drop_first(struct waiting_list *list);
void waiting_free(struct waiting_list *list);
