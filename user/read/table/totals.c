#include "read/table/totals.h"

#include <inttypes.h>
#include <math.h>
#include <string.h>

/*
 * A total that has lost most of its value began again from zero. One that has only slipped, as
 * iowait does, or that may have passed 32 bits, says nothing of what it gained.
 */
static bool has_restarted(double last, double value)
{
	return value >= 0 && value <= last / 2 && !(last > 0x3p30 && last < 0x1p32);
}

double total_rate(struct total *total, double value, int64_t instant_ns, double *window_s,
		  struct rate_counts *counts)
{
	struct total before = *total;
	double gain = value - before.last;

	*total = (struct total){value, instant_ns};
	counts->untimed += instant_ns == NO_TIME;
	if (before.last_ns == NO_TIME || instant_ns <= before.last_ns)
		return NAN;
	if (gain < 0) {
		gain = has_restarted(before.last, value) ? value : NAN;
		++*(isnan(gain) ? &counts->falls : &counts->restarts);
	}
	*window_s = ((double)instant_ns - (double)before.last_ns) / SECOND;
	return gain / *window_s;
}

int64_t total_step_ns(const char *unit)
{
	return strcmp(unit, "ticks") == 0 ? 10 * MS : 0;
}

/* A period of just one step still passes, with its jitter. */
bool total_is_unresolved(int64_t step_ns, double window_s)
{
	return window_s * SECOND < 0.9 * (double)step_ns;
}

double count_rate(double value, double window_s, struct rate_counts *counts)
{
	counts->untimed += !(window_s > 0);
	return window_s > 0 ? value / window_s : NAN;
}

double rate_rounded(double rate)
{
	double scale = rate == 0 ? 1 : pow(10, 8 - floor(log10(fabs(rate))));

	if (!isfinite(rate))
		return NAN;
	return isfinite(scale) && scale >= 1 ? round(rate * scale) / scale : round(rate);
}

void rate_counts_tell(const struct rate_counts *counts, struct omissions *omissions)
{
	if (counts->restarts > 0)
		omissions_say(omissions, OMISSION_BENIGN, "--rates",
			      "totals began again from zero in %" PRId64
			      " cell%s, where the rate lacks what came just before",
			      counts->restarts, counts->restarts == 1 ? "" : "s");
	omissions_count(omissions, OMISSION_BENIGN, "--rates", counts->falls, "value",
			"the total fell a little, or has wrapped");
	omissions_count(omissions, OMISSION_BENIGN, "--rates", counts->untimed, "value",
			"its window is not known; for a log with no times, give --as the command "
			"line with its interval");
}
