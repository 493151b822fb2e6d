/* Time as int64_t nanoseconds, and the two clocks. */
#pragma once

#include <stdint.h>
#include <time.h>

#define US INT64_C(1000)
#define MS INT64_C(1000000)
#define SECOND INT64_C(1000000000)
/* A deadline that never comes, with room to add a duration to it. */
#define DAY (86400 * SECOND)
#define NEVER (INT64_MAX / 2)
/* For a duration that is not known or not defined. */
#define NO_DURATION (-1)

/* Returns -1 for a clock that can't be read, such as the CPU clock of a process that ended. */
int64_t clock_read_ns(clockid_t clock);
int64_t clock_now_ns(void);
/* The wall clock minus CLOCK_MONOTONIC. It changes only by a step or a suspend. */
int64_t clock_wall_offset_ns(void);
/* The kernel's estimate of the wall clock's error, or -1 if nothing synchronizes it. */
int64_t clock_error_ns(void);
struct timespec clock_timespec(int64_t time_ns);
int64_t clock_ns_of(struct timespec time);
void clock_sleep(int64_t duration_ns);
/* For poll() and its kin: rounded up, 0 when past, -1 for NEVER. */
int clock_timeout_ms(int64_t deadline_ns);
