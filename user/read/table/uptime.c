#include "read/table/uptime.h"

#include <math.h>

#include "event/context.h"

#define STEP_NS (10 * MS)
/* How far the time between the two reads may be from the window. */
#define SLACK_NS MS
/* In an interval of this many steps, one step is at most 2%, so the likeliest count will do. */
#define MANY_STEPS 50

/* Events are counted in whole numbers, so their rates times the right interval are whole too. */
static bool fits_output(const struct record *record, int64_t steps)
{
	double interval_s = (double)steps * STEP_NS / SECOND;

	for (size_t i = 0; i < record->count; i++) {
		const struct field *field = record->values[i].field;
		double count = record->values[i].value * interval_s;

		if (count > 0 && field->traits & TRAIT_BY_UPTIME && !field->had_suffix &&
		    strcmp(field->unit, "/s") == 0 &&
		    fabs(count - round(count)) > 0.51 * pow(10, -field->decimals) * interval_s)
			return false;
	}
	return true;
}

static bool fits_clock(struct uptime_read before, struct uptime_read now, int64_t steps)
{
	return !before.latest_ns || !now.latest_ns ||
	       (steps >= now.earliest_ns / STEP_NS - before.latest_ns / STEP_NS &&
		steps <= now.latest_ns / STEP_NS - before.earliest_ns / STEP_NS);
}

/* Evidence that rules out every candidate is not believed. */
static unsigned narrow(unsigned candidates, unsigned fitting)
{
	return candidates & fitting ?: candidates;
}

int64_t uptime_interval_ns(const struct record *record, int64_t window_ns,
			   struct uptime_read before, struct uptime_read now)
{
	int64_t least = max64((window_ns - SLACK_NS) / STEP_NS, 1);
	int64_t most = ceil_div(window_ns + SLACK_NS, STEP_NS), best_ns = 0;
	/* Bit N stands for `least` + N steps. */
	unsigned candidates = 0, by_output = 0, by_clock = 0;

	for (int64_t steps = least; steps <= most; steps++) {
		candidates |= 1U << (steps - least);
		by_output |= (unsigned)fits_output(record, steps) << (steps - least);
		by_clock |= (unsigned)fits_clock(before, now, steps) << (steps - least);
	}
	candidates = narrow(narrow(candidates, by_output), by_clock);
	for (int64_t steps = least; steps <= most; steps++)
		if (candidates & 1U << (steps - least) &&
		    (!best_ns || abs64(steps * STEP_NS - window_ns) < abs64(best_ns - window_ns)))
			best_ns = steps * STEP_NS;
	/* A window that is nearly a whole number of steps almost always has exactly that many. */
	if (__builtin_popcount(candidates) == 1 || abs64(best_ns - window_ns) <= SLACK_NS ||
	    most >= MANY_STEPS)
		return best_ns;
	return NO_DURATION;
}
