/* The page's time: seconds from the first row of a host's trial. */
#pragma once

#include "dataset/dataset.h"

static inline double page_seconds(const struct host *host, int64_t monotonic_ns)
{
	return ((double)monotonic_ns - (double)host->origin_ns + (double)host->shift_ns) / SECOND;
}

/* A new reference: the [begin, end] of each time that it spent in a phase; and under "work". */
json_t *extents_json(const struct dataset *dataset, const struct host *host);
