/*
 * Leads for collectors that outnumber the CPUs. Left to itself, one that waited for a CPU would be
 * released earlier next time, and make another wait: the order would never settle. So they go in a
 * fixed order, longest work first, which also puts their first writes closest together.
 */
#include "control/sync/internal.h"

/* What a release, and a switch from one collector to the next, cost beyond the collector's work. */
#define TURN_NS (40 * US)

static void sort_by_work(struct sync *sync)
{
	for (int i = 1; i < sync->setup.count; i++) {
		struct member *moved = sync->ranks[i];
		int at = i;

		/* Only a clear difference changes the order. */
		for (; at > 0 &&
		       sync->ranks[at - 1]->lags.work_ns * 9 / 8 + 10 * US < moved->lags.work_ns;
		     at--)
			sync->ranks[at] = sync->ranks[at - 1];
		sync->ranks[at] = moved;
	}
}

static bool is_in_crowd(const struct member *member)
{
	return member->status == STATUS_LIVE && !member->by_wake && member->lags.count > 0 &&
	       member->timer != TIMER_COUNTDOWN && member->setup.every == 1;
}

static void arrange(struct sync *sync)
{
	int64_t previous_ns = NEVER;
	int64_t ahead_ns = 0;
	int64_t latest_ns = 0;
	int count = 0;

	FOR_EACH_MEMBER (member, sync) {
		member->lead_ns = member->by_wake ? 0 : member->lags.median_ns;
		count += is_in_crowd(member);
	}
	if (count <= sync->setup.cpus)
		return;
	sort_by_work(sync);
	for (int rank = 0; rank < sync->setup.count; rank++) {
		struct member *member = sync->ranks[rank];
		int64_t lag_ns = member->lags.median_ns;

		if (!is_in_crowd(member))
			continue;
		/* A lag that waiting for those ahead can't explain is its own, and is kept. */
		if (lag_ns - ahead_ns <= previous_ns) {
			member->lead_ns = previous_ns = min64(lag_ns, previous_ns - 1);
			latest_ns = max64(latest_ns, lag_ns - member->lead_ns);
		}
		ahead_ns += member->lags.work_ns + TURN_NS;
	}
	FOR_EACH_MEMBER (member, sync)
		if (is_in_crowd(member))
			member->lead_ns += latest_ns / 2;
}

int64_t crowd_lead_ns(struct sync *sync, const struct member *member)
{
	if (sync->leads_are_stale)
		arrange(sync);
	sync->leads_are_stale = false;
	return member->lead_ns;
}
