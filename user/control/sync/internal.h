/* What the files of sync/ share. Nothing outside the folder includes this. */
#pragma once

#include "base/clock.h"
#include "base/number.h"
#include "control/sync/lags.h"
#include "control/sync/rhythm.h"
#include "control/sync/sync.h"
#include "event/notice.h"

/* More than a poll can be waited for, in periods. */
#define LEDGER_BARRIERS 4096

/* How far the learning of a collector has come. */
enum stage {
	STAGE_WATCH,   /* unheld, until its rhythm shows */
	STAGE_PROBE,   /* one hold across its deadline, which gives its lag */
	STAGE_CONFIRM, /* the sample after that tells what kind of timer it has */
	STAGE_READY,
};

/* Where a collector is on the way to its next sample. */
enum step {
	STEP_IDLE,
	STEP_PLANNED,
	STEP_HELD,
	STEP_RELEASED
};

enum verdict {
	VERDICT_NONE,
	VERDICT_GOOD,
	VERDICT_BAD
};

struct plan {
	enum step step;
	int64_t barrier;   /* NO_BARRIER for a probe */
	int64_t hold_ns;   /* NEVER for a collector that is not held */
	int64_t unsafe_ns; /* from then on it may be inside its sample, so it is too late to hold */
	int64_t insist_ns; /* until then, a hold waits for it to be asleep; 0 before the first try
			    */
	int64_t release_ns;
	int64_t natural_ns; /* its next first write, if left alone */
	int64_t asleep_ns;  /* what a countdown still has to sleep after its release */
	int64_t released_ns;
	bool delays;  /* the release is expected to come after its own timer */
	bool on_time; /* the sample is expected on the barrier, and not on the way to it */
};

/* A collector, as the method sees it. */
struct member {
	struct sync_collector setup;
	int index;
	enum status status;
	enum stage stage;
	enum timer_kind timer;
	int64_t launched_ns;
	int64_t learning_ns; /* since when */
	bool fresh;          /* it has not written since its launch */
	bool wary;
	bool parked;
	bool by_wake;
	bool coasting;    /* left alone for this barrier by the resync policy */
	uint32_t noticed; /* a bit for each notice that has been given */

	struct rhythm_log log;
	struct rhythm rhythm;
	struct lags lags;
	int64_t lead_ns;
	int64_t last_lag_ns; /* whether or not it was believed */
	int64_t tick_ns;     /* a point of an absolute schedule */
	int64_t caution_ns;  /* how much earlier to hold, since it has got away before */
	struct plan plan;

	bool boosted;
	int64_t boost_ns;
	int64_t unboost_ns;
	int64_t reboost_ns; /* for a write that comes long after the release */

	bool sampling;
	struct event_sample sample;
	int64_t first_ns; /* the writes of the open sample, or else of the latest; 0 before any */
	int64_t last_ns;
	int64_t gap_ns;
	int64_t instant_ns; /* of the latest sample, for the next one's window */
	int64_t writes;

	int64_t owed;   /* its first barrier that has neither a sample nor a miss */
	int64_t judged; /* its last barrier that has its verdict */
	int64_t last_error_ns;
	int64_t recent_faults; /* a bit for each recent verdict, set if it was bad */
	bool is_aligned;       /* by its latest verdict */
	int misses_in_a_row;
	int empty_gates; /* openings after which it slept again with no sample */
};

/* A barrier that has not been reported yet. */
struct entry {
	int16_t due, judged, good, bad, settled, sampled;
	bool held, locked;
	int64_t least_ns, most_ns;
};

struct ledger {
	struct entry entries[LEDGER_BARRIERS];
	int64_t to_close; /* the barriers from here up to `to_open` have an entry */
	int64_t to_judge;
	int64_t to_open;
	int streak;
	bool locked;
	int64_t lock_deadline_ns;
	int64_t first_measured; /* NEVER until that is known */
	int64_t last;           /* NEVER until that is known */
};

struct sync {
	struct sync_setup setup;
	struct sync_output output;
	enum sync_state state;
	int64_t now_ns;
	int64_t began_ns;
	int64_t expected_ns; /* when the next call was asked for */
	int64_t give_up_ns;  /* after an interrupt */
	bool paused;
	bool next_is_release;
	int64_t brief_until_ns; /* when the released collectors whose samples are brief should be
				   done */
	int64_t attentive_until_ns; /* and the others */
	bool learning_changed;
	int64_t learning_due_ns;

	int64_t wall_offset_ns;
	int64_t epoch;
	int64_t period_ns; /* 0 until it is chosen */
	int64_t offset_ns;
	int64_t first_barrier;

	struct ledger ledger;
	struct member **ranks; /* in the order of release, when they have to share CPUs */
	bool leads_are_stale;
	int64_t *due_ns; /* for each member, apart from them so that a scan is quick */
	struct member members[];
};

static inline int64_t barrier_ns(const struct sync *sync, int64_t barrier)
{
	return barrier * sync->period_ns + sync->offset_ns - sync->wall_offset_ns;
}

/* The first barrier at or after a time whose number is a multiple of `every`. */
static inline int64_t barrier_from(const struct sync *sync, int64_t time_ns, int64_t every)
{
	return ceil_div(time_ns - barrier_ns(sync, 0), sync->period_ns * every) * every;
}

/* The period, or the best guess at it. */
static inline int64_t likely_period_ns(const struct sync *sync)
{
	if (sync->period_ns || sync->setup.interval_ns)
		return sync->period_ns ? sync->period_ns : sync->setup.interval_ns;
	return sync->setup.assumed_ns ? sync->setup.assumed_ns : SECOND;
}

/* The time between a member's barriers. */
static inline int64_t stride_ns(const struct sync *sync, const struct member *member)
{
	return likely_period_ns(sync) * member->setup.every;
}

/* What the other collectors may add to a wait, when they outnumber the CPUs. */
static inline int64_t crowd_ns(const struct sync *sync)
{
	return sync->setup.count * 60 * US;
}

#define FOR_EACH_MEMBER(member, sync)                                    \
	for (__typeof__ (&(sync)->members[0])(member) = (sync)->members; \
	     (member) < (sync)->members + (sync)->setup.count; (member)++)

/* emit.c: orders and events on their way out. A NULL member is the run as a whole. */
int64_t emit_order(struct sync *sync, const struct member *member, enum order order);
void emit_at(struct sync *sync, const struct member *member, int64_t time_ns, struct event event);
void emit(struct sync *sync, const struct member *member, struct event event);
/* Each notice is given once for a member. */
void emit_notice(struct sync *sync, struct member *member, enum notice_code code, int64_t a,
		 int64_t b);
void emit_status(struct sync *sync, struct member *member, enum status status);

/* learn.c: one collector's rhythm and kind of timer. */
void learn_begin(struct sync *sync, struct member *member);
void learn_from_write(struct sync *sync, struct member *member, int64_t time_ns);
void learn_from_sample(struct sync *sync, struct member *member, int64_t time_ns);
/* A stall during the probe made it look like a countdown, which it is not. */
void learn_no_countdown(struct sync *sync, struct member *member);
/* Settles for what is known. Returns whether that is enough. */
bool learn_hurry(struct sync *sync, struct member *member);

/* start.c: ends the learning of the run, with a period and a first barrier. */
void start_consider(struct sync *sync);
/* Begins a series of barriers: the first of the run, or the first after a jump in time. */
void start_barriers(struct sync *sync, int64_t first);

/* plan.c: when to hold and release. */
void plan_next(struct sync *sync, struct member *member);
void plan_probe(struct sync *sync, struct member *member);
/* The first barrier that a member can be brought to. */
int64_t plan_reachable(const struct sync *sync, const struct member *member);
/* The quiet gap for a sample that has just begun. */
int64_t plan_gap_ns(const struct sync *sync, const struct member *member);

/* crowd.c: how long before its barrier a member is released. */
int64_t crowd_lead_ns(struct sync *sync, const struct member *member);

/* drive.c: carries a plan out. */
int64_t drive_due_ns(const struct member *member);
void drive_act(struct sync *sync, struct member *member);
/* Releases and unboosts. */
void drive_cancel(struct sync *sync, struct member *member);
/* For a collector with more than one long sleep. Fails a run that is not measuring yet. */
void drive_distrust_gate(struct sync *sync, struct member *member);
void drive_ease(struct sync *sync, struct member *member);

/* sample.c: turns writes into samples, and gives each to a barrier. */
void sample_write(struct sync *sync, struct member *member, int64_t time_ns, int64_t pid,
		  int64_t size);
int64_t sample_due_ns(const struct sync *sync, const struct member *member);
void sample_act(struct sync *sync, struct member *member);
void sample_exit(struct sync *sync, struct member *member, int64_t status);
/* Settles its barriers up to `last` now, whatever it is doing. */
void sample_abandon(struct sync *sync, struct member *member, int64_t last);

/* ledger.c: barriers, the lock and the measured part. */
void ledger_begin(struct sync *sync, int64_t first);
bool ledger_has_room(const struct sync *sync, int64_t barrier);
bool ledger_is_measured(const struct sync *sync, int64_t barrier);
/* The last barrier that has come by a time, or for which an early sample has been reported. */
int64_t ledger_last_begun(struct sync *sync, int64_t time_ns);
void ledger_note_hold(struct sync *sync, int64_t barrier);
void ledger_judge(struct sync *sync, struct member *member, int64_t barrier, enum verdict verdict);
void ledger_sample(struct sync *sync, int64_t barrier, int64_t error_ns);
void ledger_miss(struct sync *sync, struct member *member, int64_t barrier, enum miss reason);
/* Reports what is complete, and returns when it next has to look. */
int64_t ledger_act(struct sync *sync);
/* Reports every barrier up to `last`, all of whose members have been settled. */
void ledger_flush(struct sync *sync, int64_t last);
void ledger_end(struct sync *sync, enum sync_state state);
