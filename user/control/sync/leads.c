/*
 * Leads for collectors that outnumber the CPUs. Left to itself, one that waited for a CPU would be
 * released earlier next time, and make another wait: the order would never settle. So they go in a
 * fixed order, longest work first, which also puts their first writes closest together.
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

		for (; at > 0 &&
		       CLEARLY_MORE_NS(sync->ranks[at - 1]->lags.work_ns) < moved->lags.work_ns;
		     at--)
			sync->ranks[at] = sync->ranks[at - 1];
		sync->ranks[at] = moved;
	}
}

static bool is_in_crowd(const struct sync_collector *collector)
{
	return collector->status == STATUS_LIVE && !collector->learning.by_wake &&
	       collector->lags.count > 0 && collector->learning.timer != TIMER_COUNTDOWN &&
	       collector->setup.every == 1;
}

static void arrange(struct sync *sync)
{
	int64_t previous_ns = NEVER;
	int64_t ahead_ns = 0;
	int64_t latest_ns = 0;
	int count = 0;

	FOR_EACH_COLLECTOR (collector, sync) {
		collector->lead_ns = collector->learning.by_wake ? 0 : collector->lags.median_ns;
		count += is_in_crowd(collector);
	}
	if (count <= sync->setup.cpus)
		return;
	sort_by_work(sync);
	for (int rank = 0; rank < sync->setup.count; rank++) {
		struct sync_collector *collector = sync->ranks[rank];
		int64_t lag_ns = collector->lags.median_ns;

		if (!is_in_crowd(collector))
			continue;
		/* A lag that waiting for those ahead can't explain is its own, and is kept. */
		if (lag_ns - ahead_ns <= previous_ns) {
			collector->lead_ns = previous_ns = min64(lag_ns, previous_ns - 1);
			latest_ns = max64(latest_ns, lag_ns - collector->lead_ns);
		}
		ahead_ns += collector->lags.work_ns + TURN_NS;
	}
	/* Centres the first writes on the barrier. */
	FOR_EACH_COLLECTOR (collector, sync)
		if (is_in_crowd(collector))
			collector->lead_ns += latest_ns / 2;
}

int64_t leads_get_ns(struct sync *sync, const struct sync_collector *collector)
{
	if (sync->leads_are_stale)
		arrange(sync);
	sync->leads_are_stale = false;
	return collector->lead_ns;
}
