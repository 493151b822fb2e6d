/*
 * Leads for collectors that outnumber the CPUs. With independent leads, one that waited for a CPU
 * would be released earlier next time and make another wait, so the order would never settle. They
 * therefore go in a fixed order, longest work first, which also keeps their instants closest.
 */
#include "control/sync/internal.h"

/* What a release, and a switch from one collector to the next, cost beyond the collector's work. */
#define TURN_NS (40 * US)
/* Only a clear difference in work changes the order, or noise would keep changing it. */
#define CLEARLY_MORE_NS(work_ns) ((work_ns)*9 / 8 + 10 * US)

static void sort_by_work(struct sync *sync)
{
	for (int i = 1; i < sync->setup.count; i++) {
		struct sync_collector *moved = sync->ranks[i];
		int at = i;

		for (; at > 0 && CLEARLY_MORE_NS(aimed_lags(sync->ranks[at - 1])->work_ns) <
					 aimed_lags(moved)->work_ns;
		     at--)
			sync->ranks[at] = sync->ranks[at - 1];
		sync->ranks[at] = moved;
	}
}

static bool is_in_crowd(const struct sync_collector *collector)
{
	return collector->status == STATUS_LIVE && !is_in_process(collector) &&
	       (aims_at(collector, BASIS_WRITE) || aims_at(collector, BASIS_READ)) &&
	       collector->lags.count > 0 && collector->learning.timer != TIMER_COUNTDOWN &&
	       collector->setup.every == 1;
}

/*
 * Collectors that share are released just after any that is released on the barrier; among them,
 * those that also read live files go first.
 */
static int64_t own_lead_ns(const struct sync_collector *collector)
{
	if (aims_at(collector, BASIS_SHARED))
		return collector->setup.live_files ? -1 : -2;
	return aims_at(collector, BASIS_RELEASE) ? 0 : aimed_lags(collector)->median_ns;
}

static void arrange(struct sync *sync)
{
	int64_t previous_ns = NEVER;
	int64_t ahead_ns = 0;
	int64_t latest_ns = 0;

	sync->leads_are_stale = false;
	sync->crowd = 0;
	FOR_EACH_COLLECTOR (collector, sync) {
		collector->lead_ns = own_lead_ns(collector);
		sync->crowd += is_in_crowd(collector);
	}
	if (sync->crowd <= sync->setup.cpus)
		return;
	sort_by_work(sync);
	for (int rank = 0; rank < sync->setup.count; rank++) {
		struct sync_collector *collector = sync->ranks[rank];
		int64_t lag_ns = aimed_lags(collector)->median_ns;

		if (!is_in_crowd(collector))
			continue;
		/*
		 * If waiting for those ahead can't explain the lag, it is the collector's own, and
		 * is kept.
		 */
		if (lag_ns - ahead_ns <= previous_ns) {
			collector->lead_ns = previous_ns = min64(lag_ns, previous_ns - 1);
			latest_ns = max64(latest_ns, lag_ns - collector->lead_ns);
		}
		ahead_ns += aimed_lags(collector)->work_ns + TURN_NS;
	}
	/* Centres the instants on the barrier. */
	FOR_EACH_COLLECTOR (collector, sync)
		if (is_in_crowd(collector))
			collector->lead_ns += latest_ns / 2;
}

int64_t leads_get_ns(struct sync *sync, const struct sync_collector *collector)
{
	if (sync->leads_are_stale)
		arrange(sync);
	return collector->lead_ns;
}

bool leads_are_crowded(const struct sync *sync)
{
	return sync->crowd > sync->setup.cpus;
}
