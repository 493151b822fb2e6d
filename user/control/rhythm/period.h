/* The arithmetic of choosing a period. Hosts that measure nearly the same must choose the same. */
#pragma once

#include <stdbool.h>
#include <stdint.h>

/* The round interval that a tool with this cycle was probably given: 1 s for 1000.3 ms. */
int64_t period_nominal_of(int64_t cycle_ns);
/* The round number that a fixed schedule's measured cycle stands for, or the cycle itself. */
int64_t period_snap(int64_t cycle_ns, int64_t interval_ns);
/* The time that a hold needs beyond a collector's cycle, in order to absorb a late sample. */
int64_t period_spare_ns(int64_t cycle_ns);
/*
 * Returns the interval if it is at least `needed_ns`, or else the smallest stretch of it that is.
 */
int64_t period_stretch(int64_t interval_ns, int64_t needed_ns);
/* Whether a period that long is too far from the interval to be what the user asked for. */
bool period_is_overstretched(int64_t interval_ns, int64_t needed_ns);
