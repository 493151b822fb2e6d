/* A collector's recent lags, from release to first write. A zeroed struct is empty. */
#pragma once

#include <stdbool.h>
#include <stdint.h>

/* Enough for a median that ignores a few disturbances, and few enough to follow a change. */
#define LAGS_KEPT 9

struct lags {
	int64_t recent_ns[LAGS_KEPT];
	int64_t count;
	int64_t median_ns; /* the lead; like the next two, 0 while there are none */
	int64_t least_ns;
	int64_t most_ns;
	int64_t work_ns; /* the shortest lag seen: its own work, with no wait for a CPU */
};

void lags_add(struct lags *lags, int64_t lag_ns);
/*
 * Whether there are enough lags to judge, and most of them lie further than this from the median.
 */
bool lags_vary(const struct lags *lags, int64_t tolerance_ns);
