/* Finds a collector's cycle, and the quiet gap that ends a sample, from the times of its writes. */
#pragma once

#include <stdbool.h>
#include <stdint.h>

/* Room for a dozen cycles of several bursts each. When it is full, close bursts are merged. */
#define RHYTHM_BURSTS 128

/* Writes, with those that are close together merged. A zeroed struct is empty. */
struct rhythm_log {
	struct burst {
		int64_t first_ns;
		int64_t last_ns;
	} bursts[RHYTHM_BURSTS];
	int count;
	int64_t merge_ns;
};

struct rhythm {
	int64_t cycle_ns; /* first write to first write: the median, the least and the most */
	int64_t shortest_ns;
	int64_t longest_ns;
	int64_t rest_ns; /* last write to the next first write: the median and the least */
	int64_t shortest_rest_ns;
	int64_t pause_ns; /* the longest silence inside a sample */
	int64_t gap_ns;   /* a silence this long ends a sample */
	int64_t began_ns; /* the first write of the latest sample */
	int cycles;
	bool steady;
};

struct rhythm_hints {
	int64_t nominal_ns;     /* the interval that the tool was given, or 0 */
	int64_t least_watch_ns; /* since a few even writes may be only one sample */
	bool wary;              /* it seemed steady once, and turned out not to be */
	bool hurried;           /* time is up: settle for what there is */
};

/* Returns whether the write begins a burst, which is when rhythm_find() can learn something. */
bool rhythm_log_add(struct rhythm_log *log, int64_t time_ns);
/* 0 until there are two bursts. */
int64_t rhythm_log_longest_silence_ns(const struct rhythm_log *log);
/* Returns whether the rhythm is certain. Otherwise `out` is the best guess, or is left alone. */
bool rhythm_find(const struct rhythm_log *log, const struct rhythm_hints *hints,
		 struct rhythm *out);
/* The rhythm of a steady collector whose cycle is already known. */
struct rhythm rhythm_of(int64_t cycle_ns, int64_t rest_ns, int64_t pause_ns);
/* Whether a cycle is what a tool with this nominal interval takes. */
bool rhythm_is_nominal(int64_t cycle_ns, int64_t nominal_ns);
/* Whether one cycle lies so far beyond all the others that it is not the collector's own doing. */
bool rhythm_is_stall(int64_t cycle_ns, int64_t shortest_ns, int64_t longest_ns);
/* How much the cycles of a steady collector may differ. */
int64_t rhythm_steady_spread_ns(int64_t cycle_ns);
