/*
 * When a workload is waiting, an unknown tool is not watched for several cycles if its first one
 * leaves no doubt: a sleep of a round length, a brief sample, and the same sleep again. A loop that
 * keeps a schedule sleeps for what is left, which is no round length.
 */
#include "control/sync/internal.h"

/*
 * A sleep is observed a moment after its deadline was computed, so its length is off by up to this.
 * A real wake-up takes longer.
 */
#define ROUND_WITHIN_NS (40 * US)
/* A shorter sleep may be one of several inside a sample. */
#define SLEEP_LEAST_NS(stride_ns) ((stride_ns) / 2)
/* Work that takes longer may vary, which one cycle can't show. */
#define WORK_MAX_NS(sleep_ns) ((sleep_ns) / 100)
/* Before the test hold, the collector must be seen idle for this long. */
#define LOOK_NS(sleep_ns) ((sleep_ns) / 8)
/* A hold inside the first sleep delays only a countdown, and so identifies one. */
#define TEST_HOLD_NS(sleep_ns) ((sleep_ns) / 50)

static bool is_length(int64_t length_ns, int64_t round_ns)
{
	return length_ns <= round_ns && round_ns - length_ns <= ROUND_WITHIN_NS;
}

static void take_first(struct sync *sync, struct sync_collector *collector, int64_t time_ns,
		       int64_t until_ns)
{
	int64_t length_ns = ceil_div(until_ns - time_ns, MS) * MS;
	int64_t look_ns = LOOK_NS(length_ns);
	int64_t hold_ns = sync->now_ns + 3 * look_ns;

	if (length_ns < SLEEP_LEAST_NS(stride_ns(sync, collector)) ||
	    !is_length(until_ns - time_ns, length_ns)) {
		collector->first_sleep.state = SLEEP_USELESS;
		return;
	}
	collector->first_sleep = (struct first_sleep){SLEEP_SEEN, length_ns, .until_ns = until_ns};
	step_change(collector, ON_PLAN_OVER);
	step_change(collector, ON_PLANNED);
	collector->plan = (struct plan){
		.barrier = NO_BARRIER,
		.hold_ns = hold_ns,
		.unsafe_ns = hold_ns + TEST_HOLD_NS(length_ns),
		.release_ns = hold_ns + TEST_HOLD_NS(length_ns),
	};
	passive_vet(collector, sync->now_ns + look_ns, look_ns);
}

static void take_resumed(struct sync_collector *collector, int64_t until_ns)
{
	struct first_sleep *first = &collector->first_sleep;
	int64_t held_ns = collector->plan.released_ns - collector->plan.hold_ns;

	first->counts_down = until_ns - first->until_ns > held_ns / 2;
	if (collector->step != STEP_RELEASED || until_ns - first->until_ns > 2 * held_ns) {
		first->state = SLEEP_USELESS;
		return;
	}
	first->until_ns = until_ns;
	collector->boost.begin_ns = until_ns - BOOST_AHEAD_NS;
}

static void take_second(struct sync *sync, struct sync_collector *collector, int64_t time_ns,
			int64_t until_ns)
{
	struct first_sleep *first = &collector->first_sleep;
	struct sampling *sampling = &collector->sampling;
	int64_t work_ns = time_ns - first->until_ns;
	int64_t length_ns = sampling->last_ns - first->first_write_ns;
	int64_t cycle_ns = first->length_ns + work_ns;

	first->state = SLEEP_USELESS;
	if (!is_length(until_ns - time_ns, first->length_ns) ||
	    work_ns > WORK_MAX_NS(first->length_ns) || !collector->plan.released_ns)
		return;
	collector->rhythm = rhythm_of(cycle_ns, cycle_ns - length_ns, length_ns);
	collector->rhythm.began_ns = first->first_write_ns;
	collector->learning.timer = first->counts_down ? TIMER_COUNTDOWN : TIMER_RESTARTING;
	collector->learning.is_unconfirmed = collector->presumption.is_held = true;
	/* A countdown's lag is how much later its sample comes than its rest predicts. */
	lags_add(&collector->lags,
		 first->counts_down ? 0 : first->first_write_ns - first->until_ns);
	step_change(collector, ON_PLAN_OVER);
	learn_take_rhythm(sync, collector);
}

void sleeps_note_sleep(struct sync *sync, struct sync_collector *collector, int64_t time_ns,
		       int64_t until_ns)
{
	struct first_sleep *first = &collector->first_sleep;

	if (!sync->setup.starts_at_once || sync->state != SYNC_LEARNING ||
	    collector->stage != STAGE_WATCH || collector->learning.wary || sync->paused ||
	    sync->setup.watch_only || sync->setup.max_delay_ns || collector->setup.copies)
		return;
	if (first->state == SLEEP_AWAITED)
		take_first(sync, collector, time_ns, until_ns);
	else if (first->state == SLEEP_SEEN && !first->first_write_ns)
		take_resumed(collector, until_ns);
	else if (first->state == SLEEP_SEEN)
		take_second(sync, collector, time_ns, until_ns);
}

void sleeps_note_write(struct sync_collector *collector, int64_t time_ns)
{
	struct first_sleep *first = &collector->first_sleep;

	if (first->state != SLEEP_SEEN || first->first_write_ns)
		return;
	first->first_write_ns = time_ns;
	if (time_ns < first->until_ns)
		first->state = SLEEP_USELESS;
}
