#include "base/clock.h"

#include <errno.h>
#include <limits.h>
#include <sys/timex.h>

#include "base/number.h"

int64_t clock_read_ns(clockid_t clock)
{
	struct timespec now;

	if (clock_gettime(clock, &now) < 0)
		return -1;
	return clock_ns_of(now);
}

int64_t clock_now_ns(void)
{
	return clock_read_ns(CLOCK_MONOTONIC);
}

int64_t clock_wall_offset_ns(void)
{
	int64_t narrowest_ns = NEVER;
	int64_t offset_ns = 0;

	/*
	 * An interrupt between the reads would look like a clock step, so keep the closest pair of
	 * reads.
	 */
	for (int i = 0; i < 8 && narrowest_ns > US; i++) {
		int64_t before_ns = clock_now_ns();
		int64_t wall_ns = clock_read_ns(CLOCK_REALTIME);
		int64_t width_ns = clock_now_ns() - before_ns;

		if (width_ns < narrowest_ns) {
			narrowest_ns = width_ns;
			offset_ns = wall_ns - before_ns - width_ns / 2;
		}
	}
	return offset_ns;
}

int64_t clock_error_ns(void)
{
	struct timex clock = {0};

	return adjtimex(&clock) < 0 || clock.status & STA_UNSYNC ? -1 : clock.esterror * US;
}

int64_t clock_ns_of(struct timespec time)
{
	return time.tv_sec * SECOND + time.tv_nsec;
}

struct timespec clock_timespec(int64_t time_ns)
{
	return (struct timespec){.tv_sec = time_ns / SECOND, .tv_nsec = time_ns % SECOND};
}

void clock_sleep(int64_t duration_ns)
{
	struct timespec until = clock_timespec(clock_now_ns() + duration_ns);

	while (clock_nanosleep(CLOCK_MONOTONIC, TIMER_ABSTIME, &until, NULL) == EINTR)
		;
}

int clock_timeout_ms(int64_t deadline_ns)
{
	if (deadline_ns >= NEVER)
		return -1;
	return (int)clamp64((deadline_ns - clock_now_ns() + MS - 1) / MS, 0, INT_MAX);
}
