#include "control/rhythm/lags.h"

#include <string.h>

#include "base/number.h"
#include "control/rhythm/sort.h"

/* One or two lags that are far off may be disturbances. */
#define ASTRAY_LEAST 3

void lags_add(struct lags *lags, int64_t lag_ns)
{
	int64_t sorted[LAGS_KEPT];
	int kept;

	lags->recent_ns[lags->count++ % LAGS_KEPT] = lag_ns;
	kept = (int)min64(lags->count, LAGS_KEPT);
	memcpy(sorted, lags->recent_ns, sizeof(sorted));
	sort_times(sorted, kept);
	/* Take the lower of two middle values, since a disturbance only ever makes a lag longer. */
	lags->median_ns = sorted[(kept - 1) / 2];
	lags->least_ns = sorted[0];
	lags->most_ns = sorted[kept - 1];
	lags->work_ns = lags->count == 1 ? lag_ns : min64(lags->work_ns, lag_ns);
}

bool lags_vary(const struct lags *lags, int64_t tolerance_ns)
{
	int64_t kept = min64(lags->count, LAGS_KEPT);
	int64_t astray = 0;

	for (int64_t i = 0; i < kept; i++)
		astray += abs64(lags->recent_ns[i] - lags->median_ns) > tolerance_ns;
	return astray >= ASTRAY_LEAST && 2 * astray >= kept;
}
