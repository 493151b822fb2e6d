#include "control/rhythm/period.h"

#include "base/clock.h"
#include "base/number.h"

/* People give an interval in two digits at most: 1s, 250ms, 1.5s. */
#define ROUND_DIGITS 2
/* The error of a cycle that was measured a few times: 0.2%, plus the delay of a wake-up. */
#define CYCLE_ERROR_NS(cycle_ns) ((cycle_ns) / 500)
#define WAKE_ERROR_NS (100 * US)
/* Enough for an ordinary late sample, and never more than 4% of a short cycle. */
#define SPARE_NS(cycle_ns) min64(3 * MS, (cycle_ns) / 25)
#define STRETCH_MOST_PERCENT 105

/* The power of ten that leaves a value this many digits. */
static int64_t unit_for(int64_t value, int digits)
{
	int64_t limit = 1;
	int64_t unit = 1;

	while (digits-- > 0)
		limit *= 10;
	while (value / unit >= limit)
		unit *= 10;
	return unit;
}

int64_t period_nominal_of(int64_t cycle_ns)
{
	int64_t raised_ns = cycle_ns + CYCLE_ERROR_NS(cycle_ns);

	return raised_ns - raised_ns % unit_for(raised_ns, ROUND_DIGITS);
}

int64_t period_snap(int64_t cycle_ns, int64_t interval_ns)
{
	int64_t unit_ns = unit_for(cycle_ns, ROUND_DIGITS);
	int64_t round_ns = (cycle_ns + unit_ns / 2) / unit_ns * unit_ns;
	int64_t near_ns = CYCLE_ERROR_NS(cycle_ns) + WAKE_ERROR_NS;

	if (abs64(cycle_ns - interval_ns) <= near_ns)
		return interval_ns;
	return abs64(cycle_ns - round_ns) <= near_ns ? round_ns : cycle_ns;
}

int64_t period_spare_ns(int64_t cycle_ns)
{
	return SPARE_NS(cycle_ns);
}

bool period_is_overstretched(int64_t interval_ns, int64_t needed_ns)
{
	return needed_ns > interval_ns * STRETCH_MOST_PERCENT / 100;
}

int64_t period_stretch(int64_t interval_ns, int64_t needed_ns)
{
	/* The steps are few and far apart, so that all hosts choose the same one. */
	static const int64_t percents[] = {100, 101, 102, 105, 110, 120, 150, 200};

	/* Beyond twice the interval, start from the slow collector's own interval instead. */
	if (needed_ns > 2 * interval_ns)
		interval_ns = period_nominal_of(needed_ns);
	for (const int64_t *percent = percents;; percent++)
		if (interval_ns * *percent / 100 >= needed_ns || *percent == 200)
			return interval_ns * *percent / 100;
}
