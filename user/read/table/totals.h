/* How running totals and counts become amounts per second, for every reader. */
#pragma once

#include "read/table/table.h"

/* A total's latest value, and when that was read; NO_TIME if it has had none. */
struct total {
	double last;
	int64_t last_ns;
};

/* Values that gave no rate, or one that may be too low. */
struct rate_counts {
	int64_t restarts, falls, untimed;
};

/* Takes a value, which is no NAN. Returns its increase per second over `*window_s`, or NAN. */
double total_rate(struct total *total, double value, int64_t instant_ns, double *window_s,
		  struct rate_counts *counts);
/* The time in which a total with this unit moves by one, if that is long; or 0. */
int64_t total_step_ns(const char *unit);
/* Whether a window is too short to give a rate of a total with that step. */
bool total_is_unresolved(int64_t step_ns, double window_s);
double count_rate(double value, double window_s, struct rate_counts *counts);
/* For the table: nine digits are more than any window is known to. */
double rate_rounded(double rate);
void rate_counts_tell(const struct rate_counts *counts, struct omissions *omissions);
