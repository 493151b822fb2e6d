/*
 * The time index: places in a finished trace at which reading can start, each with a checkpoint of
 * what came before, and so with the spans that are open there.
 */
#pragma once

#include "read/source/source.h"
#include "read/source/when.h"

enum seek_purpose {
	SEEK_EVENTS,
	SEEK_ROWS, /* only where the table is known to come out as if it had read everything */
};

/* A zeroed struct is the start of the source. */
struct seek_point {
	off_t offset;
	struct buffer preface;
	struct grid grid; /* knows only the run's first row */
	int64_t shift_ns; /* to add to the elapsed time of the rows that are read from there */
};

/*
 * Finds a place before `from`, and points the options at it; they then borrow from `seek`. It
 * builds the index if need be. Where there can be none, it leaves the options at the start, and is
 * silent.
 */
void time_index_find(struct seek_point *seek, const char *where, struct bound from,
		     enum seek_purpose purpose, struct source_options *options);
void seek_point_free(struct seek_point *seek);

#define AUTO_SEEK_POINT __attribute__((cleanup(seek_point_free)))
