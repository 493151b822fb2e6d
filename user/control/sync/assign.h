/* Decides what a sample that has just begun is: its instant, its role and its barrier. */
#pragma once

#include "control/sync/internal.h"

/* Fills in collector->sample, and feeds the lead. Reads the plan and the previous sample's times.
 */
void assign_sample(struct sync *sync, struct sync_collector *collector, int64_t time_ns);
/* Whether a write is the rest of the previous sample, after a pause longer than any seen before. */
bool assign_is_tail(const struct sync *sync, const struct sync_collector *collector,
		    int64_t time_ns);
