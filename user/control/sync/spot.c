/*
 * The only hook that sees every read may be the one on all system calls, which slows the workload.
 * It is then attached around a few barriers, and what it shows is used to estimate the others.
 */
#include "control/sync/internal.h"

/* Time for another thread to attach the hook. */
#define ATTACH_AHEAD_NS (2 * MS)
/* After this much quiet, a collector that has read and written has done reading. */
#define DONE_AFTER_NS MS
#define LENGTH_MAX_NS(stride_ns) min64((stride_ns) / 2, 500 * MS)
/*
 * The first checks come in a row. They show whether the collector has hidden reads, and give a
 * first median.
 */
#define FIRST_CHECKS 3
#define TRIES_DOUBLINGS_MAX 30
/*
 * A check about triples the time of the quickest system calls. So checks that measure an instant
 * take at most 1/200 of the run, and those that only measure a span far less.
 */
#define INSTANT_RARITY 200
#define SPAN_RARITY 2000

static bool is_wanted(const struct sync *sync, const struct sync_collector *collector)
{
	const struct spot_check *spot = &collector->spot;
	int64_t apart_ns =
		spot->length_ns * (spot->lead_in.median_ns > 0 ? INSTANT_RARITY : SPAN_RARITY);
	int64_t every = 1;

	if (!sync->setup.has_spot_checks || is_in_process(collector) ||
	    collector->setup.align == ALIGN_WRITE || collector->setup.align == ALIGN_WAKE)
		return false;
	if ((collector->setup.live_files | collector->setup.copies) &&
	    !(collector->setup.live_files & ~sync->setup.visible_files))
		return false;
	if (spot->count < FIRST_CHECKS && spot->tries < 2 * FIRST_CHECKS)
		return true;
	if ((!spot->files && spot->count > 0) || collector->plan.barrier == NO_BARRIER)
		return false;
	/* On a busy machine, the hook may have come too late each time. It is tried ever less
	 * often. */
	if (spot->count == 0)
		every <<= min64(spot->tries - 2 * FIRST_CHECKS + 1, TRIES_DOUBLINGS_MAX);
	/* Powers of two, so that the collectors' checks fall on the same barriers. */
	while (every * stride_ns(sync, collector) < apart_ns)
		every *= 2;
	return collector->plan.barrier / collector->setup.every % every == 0;
}

void spot_plan(const struct sync *sync, struct sync_collector *collector)
{
	const struct plan *plan = &collector->plan;

	if (!collector->spot.is_on && is_wanted(sync, collector))
		collector->spot.begin_ns =
			min64(plan->release_ns, plan->aimed_ns ?: NEVER) - ATTACH_AHEAD_NS;
}

/* The known tools whose reads are hidden read everything before they write. */
static int64_t done_ns(const struct sync_collector *collector)
{
	return collector->setup.live_files ? collector->sampling.first_ns
					   : collector->sampling.last_ns + DONE_AFTER_NS;
}

int64_t spot_due_ns(const struct sync *sync, const struct sync_collector *collector)
{
	const struct spot_check *spot = &collector->spot;
	const struct sampling *sampling = &collector->sampling;
	int64_t latest_ns = spot->begin_ns + LENGTH_MAX_NS(stride_ns(sync, collector));

	if (!spot->is_on)
		return spot->begin_ns;
	/* A tool may write a header long before it reads. */
	if (!sampling->is_open || !collector->reading.open.printed_ns)
		return latest_ns;
	return min64(done_ns(collector), latest_ns);
}

void spot_act(struct sync *sync, struct sync_collector *collector)
{
	if (spot_due_ns(sync, collector) > sync->now_ns)
		return;
	if (collector->spot.is_on) {
		spot_end(sync, collector);
		return;
	}
	collector->spot.is_on = true;
	collector->spot.tries++;
	if (sync->spot_checks++ == 0)
		emit_order(sync, collector, ORDER_SPOT_CHECK);
}

bool spot_covers(const struct sync *sync, const struct sync_collector *collector)
{
	const struct spot_check *spot = &collector->spot;

	return spot->is_on && sync->spot_check_since_ns <= spot->begin_ns + ATTACH_AHEAD_NS &&
	       sync->spot_check_since_ns < collector->sampling.woke_ns;
}

void spot_end(struct sync *sync, struct sync_collector *collector)
{
	struct spot_check *spot = &collector->spot;

	if (spot->is_on && spot->is_whole)
		spot->length_ns = done_ns(collector) - spot->begin_ns;
	if (spot->is_on && --sync->spot_checks == 0) {
		emit_order(sync, collector, ORDER_END_SPOT_CHECK);
		sync->spot_check_since_ns = NEVER;
	}
	spot->is_on = false;
	spot->begin_ns = NEVER;
}
