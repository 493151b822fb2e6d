/* The arithmetic of the preset counters. */
#pragma once

#include <stdint.h>

#define GROUP_EVENTS_MAX 3

/* A group of events on one CPU, as the kernel gives it. */
struct group_reading {
	uint64_t events;
	uint64_t enabled_ns, running_ns;
	uint64_t counts[GROUP_EVENTS_MAX];
};

struct group_sum {
	double enabled_ns, running_ns;
	double counts[GROUP_EVENTS_MAX];
};

/*
 * Adds one CPU's window. With more events than counters, the kernel counts a group for a part of
 * the window, so that is scaled up. The counts become NAN if it had no part at all.
 */
void counters_add(struct group_sum *sum, const struct group_reading *before,
		  const struct group_reading *now);
