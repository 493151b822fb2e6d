/* What the files of sync/ share. Nothing outside the folder includes this. */
#pragma once

#include "base/clock.h"
#include "base/number.h"
#include "control/rhythm/lags.h"
#include "control/rhythm/rhythm.h"
#include "control/sync/sync.h"
#include "event/notice.h"

/* More barriers than a slow poll can keep open. */
#define OPEN_BARRIERS_MAX 4096
/* A sample further from its barrier than this is no longer clearly that barrier's. */
#define LATENESS_MAX_NS(stride_ns) ((stride_ns) / 3)
/*
 * How long to wait for a released collector. It may work for most of the time until its next
 * barrier.
 */
#define RELEASE_PATIENCE_NS(stride_ns) ((stride_ns)*9 / 10)
/* When the quiet gap is set again, it lets a pause grow by half, if the rest is long enough. */
#define GAP_LEAST_NS(pause_ns) ((pause_ns)*3 / 2)
/* Time to boost a collector, and for it to get a CPU, before it is needed. */
#define BOOST_AHEAD_NS (2 * MS)
/* A known tool that has been quiet for this long after its first output has started. */
#define BANNER_GAP_NS (20 * MS)
/* About the CPU time that each collector takes at a barrier: release, wake and a short sample. */
#define CROWD_SHARE_NS (60 * US)

/* How far lockstep has come in learning a collector. */
enum stage {
	STAGE_WATCH,   /* unheld, until its rhythm shows */
	STAGE_PROBE,   /* a hold across its deadline, which gives its lag */
	STAGE_CONFIRM, /* the sample after that tells what kind of timer it has */
	STAGE_READY,
	STAGES
};
enum stage_cause {
	ON_LEARNING_BEGUN,
	ON_RHYTHM_FOUND, /* or presumed */
	ON_PROBE_READ,
	ON_LEARNING_DONE,
};

/* Where a collector is on the way to its next sample. */
enum step {
	STEP_IDLE,
	STEP_PLANNED,
	STEP_HELD,
	STEP_RELEASED,
	STEPS
};
enum step_cause {
	ON_PLANNED,
	ON_HELD,
	ON_RELEASED,
	ON_CANCELLED, /* has no effect after the release, when the sample is on its way */
	ON_PLAN_OVER, /* the sample has come, or is no longer expected */
};

enum verdict {
	VERDICT_NONE,
	VERDICT_GOOD,
	VERDICT_NEAR, /* too far off for the lock, but near enough to start a row's window */
	VERDICT_BAD
};

/* What the caller has reported about a collector's process. */
struct process_state {
	int64_t launched_ns;
	int64_t writes;
	bool fresh; /* none of its writes has been timed since its launch, or since a stall */
	bool parked;
};

/* What is known about its timer, besides its rhythm and its lags: see learn.c and relearn.c. */
struct learning {
	int64_t since_ns;
	bool wary; /* it seemed steady once, and turned out not to be */
	struct rhythm_log log;
	enum timer_kind timer;
	int64_t tick_ns;     /* a point of an absolute schedule */
	int64_t caution_ns;  /* how much earlier to hold it, since it once woke before its hold */
	int64_t last_lag_ns; /* whether or not it was believed */
	bool is_unconfirmed; /* its kind of timer was judged from its first sleeps alone */
};

/*
 * A known tool's rhythm is taken from its preset, and checked with trial holds (probes): see
 * presume.c.
 */
struct presumption {
	bool is_held; /* the presumed rhythm still stands */
	int probes;
	bool has_probe;     /* its latest sample was a probe */
	int64_t aimed_ns;   /* the instant that the latest probe was aimed at */
	int64_t longest_ns; /* the cycle that the probes have shown */
};

/* The first sleep of an unknown tool: see sleeps.c. */
struct first_sleep {
	enum {
		SLEEP_AWAITED,
		SLEEP_SEEN,
		SLEEP_USELESS
	} state;
	int64_t length_ns;
	int64_t until_ns;
	int64_t first_write_ns; /* after it; 0 until then */
	bool counts_down;
};

/* Whether an unknown collector can be held without harm: see passive.c. */
struct vetting {
	int64_t due_ns; /* of the next look, or NEVER */
	int64_t length_ns;
	int64_t began_ns; /* the first look of a pair, or 0 */
	struct activity first;
	int busy; /* how many rests in a row it was busy in */
	int idle;
};

/* The reads of one sample. Its times are 0 until there is such a read. */
struct reads {
	int64_t first_ns;
	int64_t first_plain_ns; /* the first read that was visible without a spot check */
	int64_t last_ns;
	int64_t printed_ns; /* the last read that was followed by a write */
	unsigned copies;    /* sets of enum counter_file */
	unsigned printed_copies;
	unsigned live;
};

/* The state that puts a collector's reading on the barrier: see reading.c. */
struct reading {
	enum basis aim;
	struct reads coming; /* for the sample that has not written yet */
	struct reads open;
	int readless;     /* how many samples in a row had no read */
	bool lag_counts;  /* the open sample came straight from its release */
	bool is_loose;    /* the time from release to reading varies by more than the tolerance */
	struct lags lags; /* from release to reading */
	struct lags to_write;  /* from reading to first write, without holds */
	int64_t unseen;        /* rows that went by their write, though it may have read unseen */
	int64_t own_window_ns; /* for the event */
	struct event_reading event;
};

/* A collector's copies of the shared reading: see share.c. */
struct copies_state {
	int64_t taken_ns; /* when the reading of their content began, and ended */
	int64_t done_ns;
	bool are_new;   /* no sample has read them yet */
	bool are_fresh; /* they were refreshed for the open sample */
};

/* What spot checks have shown of a collector's otherwise invisible reads: see spot.c. */
struct spot_check {
	int64_t begin_ns; /* NEVER unless one is planned or on */
	bool is_on;
	bool is_whole; /* a spot check has covered all of the open sample */
	int64_t tries;
	int64_t count; /* how many samples were covered */
	int64_t length_ns;
	unsigned files;      /* that they have shown */
	struct lags lead_in; /* from its first read to its first event that is always visible */
	struct lags tail;    /* from its last read to its first write */
};

/* The plan for one sample, made by plan.c. orders.c fills in when things really happened. */
struct plan {
	int64_t barrier;   /* NO_BARRIER for a probe */
	int64_t hold_ns;   /* NEVER for a collector that is not held */
	int64_t unsafe_ns; /* from then on it may be inside its sample, so it is too late to hold */
	/* Until then, a hold waits for the collector to sleep; 0 before the first try. */
	int64_t insist_ns;
	int64_t aimed_ns; /* the barrier's time, or that of a likely one for a probe; or 0 */
	int64_t release_ns;
	int64_t natural_ns; /* its next first write, if left alone */
	int64_t asleep_ns;  /* what a countdown still has to sleep after its release */
	int64_t released_ns;
	bool delays;   /* the release is expected to come after its own timer */
	bool on_time;  /* the sample is expected on the barrier, and not on the way to it */
	bool coasting; /* the resync policy leaves it alone for this barrier */
};

/*
 * When to prepare the collector and give it real-time priority. A time that is not planned is
 * NEVER.
 */
struct boost_plan {
	bool is_on;
	int64_t begin_ns;
	int64_t end_ns;
	int64_t again_ns; /* for a write that comes long after the release */
};

/* The open sample, or else the latest. Its times are 0 before the first. */
struct sampling {
	bool is_open;
	bool is_untimed; /* it has writes that were heard of only after a stall */
	bool is_tail;    /* it continues the previous sample, whose times are still the ones here */
	struct event_sample sample;
	int64_t first_ns; /* its first write and its last */
	int64_t last_ns;
	int64_t gap_ns;     /* the silence that ends it */
	int64_t instant_ns; /* where the next one's window begins */
	/*
	 * The write that opened the sample. During learning, one open sample may really be several.
	 */
	int64_t opened_ns;
	int64_t woke_ns; /* its first read or write */
};

/* How well it has met its barriers: see judge.c. */
struct judging {
	int64_t joins;  /* the first barrier that it can be due at: NEVER while that is not known */
	int64_t owed;   /* its first barrier that has neither a sample nor a miss */
	int64_t judged; /* its last barrier that has its verdict */
	int64_t last_error_ns;
	uint8_t recent_faults; /* a bit for each recent verdict, set if it was bad */
	bool is_aligned;       /* by its latest verdict */
	int misses_in_a_row;
	int empty_releases; /* releases after which it slept again without sampling */
};

/* A collector, as the method sees it. */
struct sync_collector {
	struct sync_collector_setup setup;
	int index;
	/* Only states.c changes these three. */
	enum status status;
	enum stage stage;
	enum step step;
	uint32_t noticed; /* a bit for each notice that has been given */
	struct process_state process;
	struct learning learning;
	struct presumption presumption;
	struct first_sleep first_sleep;
	struct vetting vetting;
	struct rhythm rhythm;
	struct lags lags; /* from release to first write */
	int64_t lead_ns;  /* from leads.c */
	struct plan plan;
	struct boost_plan boost;
	struct sampling sampling;
	struct reading reading;
	struct copies_state copies;
	struct spot_check spot;
	struct judging judging;
};

/* A barrier that has not been reported yet. */
struct open_barrier {
	int16_t due, judged, good, near, bad, settled, sampled;
	bool held, locked;
	int64_t least_ns, most_ns;
};

struct barriers {
	struct open_barrier entries[OPEN_BARRIERS_MAX];
	int64_t to_close; /* the barriers from here up to `to_open` have an entry */
	int64_t to_judge;
	int64_t to_open;
	int streak;
	bool locked;
	bool has_had_fault;
	int64_t lock_deadline_ns;
	int64_t first_measured; /* NEVER until that is known */
	int64_t last;           /* NEVER until that is known */
	int64_t start_ns;       /* with short rows: when the first began; 0 once it is reported */
	int64_t early_ns;       /* by which the last is brought forward */
};

struct sync {
	struct sync_setup setup;
	struct sync_output output;
	enum sync_state state; /* only states.c changes it */
	int64_t now_ns;
	int64_t began_ns;
	int64_t expected_ns; /* when the next call was asked for */
	int64_t give_up_ns;  /* after an interrupt */
	bool paused;
	bool was_stalled;
	bool next_is_release;
	/* When the released collectors with brief samples should be done. */
	int64_t brief_until_ns;
	int64_t attentive_until_ns; /* the same for the other released collectors */
	bool learning_changed;
	int64_t learning_due_ns;

	int64_t wall_offset_ns;
	int64_t epoch;
	int64_t period_ns; /* 0 until it is chosen */
	int64_t offset_ns;
	int64_t first_barrier;

	struct {
		int64_t due_ns;   /* the instant that it was for */
		int64_t taken_ns; /* -1 if it failed */
		int64_t done_ns;
		int64_t runnable; /* see struct event_reading */
		bool is_counted;
	} shared; /* the latest shared reading */
	struct {
		const struct sync_collector *reader; /* whose first read is awaited, or NULL */
		int64_t until_ns;                    /* when the shared reading is due anyway */
	} meeting;
	int spot_checks; /* collectors that are having one */
	int64_t spot_check_since_ns;
	int64_t blind_ns; /* when reads may last have gone unseen, or 0 */

	struct barriers barriers;
	struct sync_collector **ranks; /* in the order of release, when they have to share CPUs */
	bool leads_are_stale;
	int crowd;
	int64_t *due_ns; /* each collector's next action, in one array so that scanning is quick */
	struct sync_collector collectors[];
};

static inline int64_t barrier_ns(const struct sync *sync, int64_t barrier)
{
	return barrier * sync->period_ns + sync->offset_ns - sync->wall_offset_ns -
	       (barrier == sync->barriers.last ? sync->barriers.early_ns : 0);
}

/* The first barrier at or after a time whose number is a multiple of `every`. */
static inline int64_t barrier_from(const struct sync *sync, int64_t time_ns, int64_t every)
{
	return ceil_div(time_ns - barrier_ns(sync, 0), sync->period_ns * every) * every;
}

/* The first barrier that leaves half a period to plan for it. */
static inline int64_t barrier_in_reach(const struct sync *sync)
{
	return barrier_from(sync, sync->now_ns + sync->period_ns / 2, 1);
}

/* The period, or the best guess at it. */
static inline int64_t likely_period_ns(const struct sync *sync)
{
	if (sync->period_ns || sync->setup.interval_ns)
		return sync->period_ns ? sync->period_ns : sync->setup.interval_ns;
	return sync->setup.assumed_ns ? sync->setup.assumed_ns : SECOND;
}

static inline bool has_own_timer(const struct sync_collector *collector)
{
	return collector->setup.drive->has_own_timer;
}

static inline bool is_passive(const struct sync_collector *collector)
{
	return collector->setup.drive->is_passive;
}

static inline bool ends_by_exiting(const struct sync_collector *collector)
{
	return collector->setup.drive->ends_by_exiting;
}

static inline bool aims_at(const struct sync_collector *collector, enum basis basis)
{
	return collector->reading.aim == basis;
}

/* The lags from its release to what is put on the barrier. */
static inline const struct lags *aimed_lags(const struct sync_collector *collector)
{
	return aims_at(collector, BASIS_READ) && collector->reading.lags.count > 0
		       ? &collector->reading.lags
		       : &collector->lags;
}

static inline bool is_in_process(const struct sync_collector *collector)
{
	return collector->setup.drive->is_in_process;
}

/* Whether the run neither starts nor ends by it. */
static inline bool is_unawaited(const struct sync *sync, const struct sync_collector *collector)
{
	return sync->setup.has_short_rows && !is_in_process(collector);
}

/* The last barrier that it can be due at. */
static inline int64_t last_barrier_of(const struct sync *sync,
				      const struct sync_collector *collector)
{
	return sync->barriers.last - (sync->barriers.early_ns > 0 && is_unawaited(sync, collector));
}

/* Whether the collector is one process that waits at its gate between samples. */
static inline bool parks_in_sleep(const struct sync_collector *collector)
{
	return collector->setup.drive->must_park && !ends_by_exiting(collector);
}

/* The time between a collector's barriers. */
static inline int64_t stride_ns(const struct sync *sync, const struct sync_collector *collector)
{
	return likely_period_ns(sync) * collector->setup.every;
}

/* What the other collectors may add to a wait, when they outnumber the CPUs. */
static inline int64_t crowd_ns(const struct sync *sync)
{
	return sync->setup.count * CROWD_SHARE_NS;
}

#define FOR_EACH_COLLECTOR(collector, sync)                                       \
	for (__typeof__ (&(sync)->collectors[0])(collector) = (sync)->collectors; \
	     (collector) < (sync)->collectors + (sync)->setup.count; (collector)++)

/* sync.c: after a change to when a collector is next due. */
void refresh_due(struct sync *sync, const struct sync_collector *collector);
/* emit.c: orders and events on their way out. A NULL collector is the run as a whole. */
int64_t emit_order(struct sync *sync, const struct sync_collector *collector, enum order order);
void emit_at(struct sync *sync, const struct sync_collector *collector, int64_t time_ns,
	     struct event event);
void emit(struct sync *sync, const struct sync_collector *collector, struct event event);
/* Each notice is given once for a collector. */
void emit_notice(struct sync *sync, struct sync_collector *collector, enum notice_code code,
		 int64_t a, int64_t b);
/* states.c: every change of state. */
void stage_change(struct sync_collector *collector, enum stage_cause cause);
void step_change(struct sync_collector *collector, enum step_cause cause);
void status_change(struct sync *sync, struct sync_collector *collector, enum status status);
void run_change(struct sync *sync, enum sync_state state);

/* learn.c: one collector's rhythm and kind of timer. */
void learn_begin(struct sync *sync, struct sync_collector *collector);
void learn_from_write(struct sync *sync, struct sync_collector *collector, int64_t time_ns);
void learn_from_sample(struct sync *sync, struct sync_collector *collector, int64_t time_ns);
/* Corrects a collector that only looked like a countdown, because of a stall during its probe. */
void learn_no_countdown(struct sync *sync, struct sync_collector *collector);
/* Call this once its rhythm is set and starts at the latest burst of writes. */
void learn_take_rhythm(struct sync *sync, struct sync_collector *collector);
/* Call this once its rhythm and its timer are known. */
void learn_finish(struct sync *sync, struct sync_collector *collector);
/* Settles for what is known. Returns whether that is enough. */
bool learn_hurry(struct sync *sync, struct sync_collector *collector);

/* presume.c: takes a known tool's rhythm from its preset, and tries it on a likely barrier. */
void presume_begin(struct sync *sync, struct sync_collector *collector);
void presume_from_sample(struct sync *sync, struct sync_collector *collector, int64_t time_ns);
void presume_sample_closed(struct sync *sync, struct sync_collector *collector);
/* Drops the presumed rhythm, and learns the collector by watching it. */
void presume_give_up(struct sync *sync, struct sync_collector *collector);
/* Whether its next sample is another such probe. */
bool presume_goes_on(const struct sync *sync, const struct sync_collector *collector);

/* sleeps.c: takes an unknown tool's rhythm from its first two sleeps. */
void sleeps_note_sleep(struct sync *sync, struct sync_collector *collector, int64_t time_ns,
		       int64_t until_ns);
void sleeps_note_write(struct sync_collector *collector, int64_t time_ns);

/* passive.c: collectors that are only watched, and finding those that should be. */
void passive_write(struct sync *sync, struct sync_collector *collector, int64_t time_ns,
		   int64_t pid, int64_t size);
int64_t passive_due_ns(const struct sync *sync, const struct sync_collector *collector);
void passive_act(struct sync *sync, struct sync_collector *collector);
void passive_close(struct sync *sync, struct sync_collector *collector);
/* Whether the collector is known to be safe to hold and boost. */
bool passive_is_ruled_out(const struct sync_collector *collector);
/* Examines the collector's activity between two times, unless it writes in between. */
void passive_vet(struct sync_collector *collector, int64_t from_ns, int64_t length_ns);
/* Makes a collector passive if its fixed schedule is really another's. Returns whether it did. */
bool passive_check_relay(struct sync *sync, struct sync_collector *collector);
/* Returns false if the user insists that it be moved. */
bool passive_turn(struct sync *sync, struct sync_collector *collector, enum passive_cause cause,
		  int64_t value);

/* relearn.c: updates the lag, the basis and the time of the hold from each later sample. */
/* For a collector whose wake is aligned, this also sets the sample's instant. */
void relearn_from_release(struct sync *sync, struct sync_collector *collector, int64_t time_ns);
void relearn_from_reading(struct sync *sync, struct sync_collector *collector, int64_t time_ns);
void relearn_from_free_sample(struct sync *sync, struct sync_collector *collector, int64_t time_ns);

/* start.c: ends the learning of the run, with a period and a first barrier. */
void start_consider(struct sync *sync);
/* The period that the run will have, if every presumption is right. */
int64_t start_likely_period_ns(const struct sync *sync);
/* An unknown tool's rates may assume its own sleep. */
void start_warn_of_stretch(struct sync *sync, struct sync_collector *collector);
/* For a collector that the run has not waited for. Returns whether it has joined by now. */
bool start_join(struct sync *sync, struct sync_collector *collector);
/* Begins a series of barriers: the first of the run, or the first after a jump in time. */
void start_barriers(struct sync *sync, int64_t first);

/* plan.c: when to hold and release. */
void plan_next(struct sync *sync, struct sync_collector *collector);
/* The first barrier that a collector can be brought to. */
int64_t plan_reachable(const struct sync *sync, const struct sync_collector *collector);
/* Halfway from the longest pause inside a sample to the shortest rest between two. */
int64_t plan_midway_ns(const struct sync *sync, const struct sync_collector *collector);
/* The quiet gap for a sample that has just begun. */
int64_t plan_gap_ns(const struct sync *sync, const struct sync_collector *collector);

/* leads.c: how long before its barrier a collector is released. */
int64_t leads_get_ns(struct sync *sync, const struct sync_collector *collector);
/* Whether the collectors that take their own readings outnumber the CPUs. */
bool leads_are_crowded(const struct sync *sync);

/* orders.c: carries a plan out. */
int64_t orders_due_ns(const struct sync_collector *collector);
void orders_act(struct sync *sync, struct sync_collector *collector);
/* Releases and unboosts. */
void orders_cancel(struct sync *sync, struct sync_collector *collector);
/* For a collector with more than one long sleep. Fails a run that is not measuring yet. */
void orders_distrust_gate(struct sync *sync, struct sync_collector *collector);
void orders_ease(struct sync *sync, struct sync_collector *collector);

/* sample.c: turns writes into samples, and finds those that do not come. */
void sample_write(struct sync *sync, struct sync_collector *collector, int64_t time_ns, int64_t pid,
		  int64_t size);
void sample_write_unheard(struct sync *sync, struct sync_collector *collector);
int64_t sample_due_ns(const struct sync *sync, const struct sync_collector *collector);
void sample_act(struct sync *sync, struct sync_collector *collector);
void sample_exit(struct sync *sync, struct sync_collector *collector, int64_t status);
/* Settles its barriers up to `last` now, whatever it is doing. */
void sample_abandon(struct sync *sync, struct sync_collector *collector, int64_t last);

/* reading.c: turns reads into a sample's instant and span. */
void reading_begin(struct sync *sync, struct sync_collector *collector);
void reading_note_read(struct sync *sync, struct sync_collector *collector,
		       const struct sync_read *read);
/* At a sample's first write, before it is assigned. */
void reading_open(const struct sync *sync, struct sync_collector *collector, int64_t time_ns);
/*
 * Gives the sample its instant, from what is known so far. Returns whether that instant is final.
 */
bool reading_place(struct sync_collector *collector);
void reading_note_fetch(struct sync_collector *collector, int64_t began_ns, int64_t ended_ns,
			int64_t window_ns);
/* At each write. */
void reading_note_write(struct sync *sync, struct sync_collector *collector);
/* Completes the sample, and reports its reading. */
void reading_close(struct sync *sync, struct sync_collector *collector);

/* share.c: the shared reading, and who was in the run queue. */
/* For a collector that has just been released for a barrier. */
void share_meet(struct sync *sync, const struct sync_collector *reader);
void share_note_first_read(struct sync *sync, const struct sync_collector *reader);
/* Refreshes its copies, just before its release. Returns false if it has to go without. */
bool share_serve(struct sync *sync, struct sync_collector *collector);
/* Whether the open sample is of copies that were not refreshed for it. */
bool share_is_stale(const struct sync_collector *collector);
/* For the fields of struct event_reading. */
int64_t share_copy_runnable(struct sync *sync);
int64_t share_live_runnable(const struct sync *sync, const struct sync_collector *collector);

/* spot.c: now and then, a look at the reads that are otherwise not seen. */
/* For a collector whose release has just been planned. */
void spot_plan(const struct sync *sync, struct sync_collector *collector);
int64_t spot_due_ns(const struct sync *sync, const struct sync_collector *collector);
void spot_act(struct sync *sync, struct sync_collector *collector);
/* Whether one has been on since before the sample that has just begun. */
bool spot_covers(const struct sync *sync, const struct sync_collector *collector);
void spot_end(struct sync *sync, struct sync_collector *collector);

/* assign.c: decides the instant, the role and the barrier of a sample that has just begun. */
void assign_sample(struct sync *sync, struct sync_collector *collector, int64_t time_ns);
/* Whether a write is the rest of the previous sample, after a pause longer than any seen before. */
bool assign_is_tail(const struct sync *sync, const struct sync_collector *collector,
		    int64_t time_ns);

/* judge.c: a collector's verdict on each of its barriers. */
/* Settles the barriers that a sample has passed over. */
void judge_skipped(struct sync *sync, struct sync_collector *collector);
/* Only the first call for a sample counts. */
void judge_sample(struct sync *sync, struct sync_collector *collector);
/*
 * For a collector aligned by its release. Its sample may take long, and the lock shouldn't wait for
 * it.
 */
void judge_release(struct sync *sync, struct sync_collector *collector, int64_t error_ns);
void judge_absence(struct sync *sync, struct sync_collector *collector, int64_t barrier);
/* Records a miss for the collector's first unsettled barrier. */
void judge_miss(struct sync *sync, struct sync_collector *collector, enum miss reason);
/* The reason for a miss, as far as its status tells. */
enum miss judge_why_missed(const struct sync_collector *collector);

/* barriers.c: barriers, the lock and the measured part. */
void barriers_begin(struct sync *sync, int64_t first);
/* Whether no collector is moved, so that there is nothing to lock. */
bool barriers_are_only_watched(const struct sync *sync);
void barriers_begin_measuring(struct sync *sync, int64_t first);
/* After a change to which collectors are due at barriers that have not come yet. */
void barriers_recount(struct sync *sync, int64_t first);
bool barriers_have_room(const struct sync *sync, int64_t barrier);
bool barrier_is_measured(const struct sync *sync, int64_t barrier);
/* The last barrier that has come by a time, or for which an early sample has been reported. */
int64_t barriers_last_begun(struct sync *sync, int64_t time_ns);
void barriers_note_hold(struct sync *sync, int64_t barrier);
void barriers_note_verdict(struct sync *sync, int64_t barrier, enum verdict verdict);
void barriers_note_sample(struct sync *sync, int64_t barrier, int64_t error_ns);
void barriers_note_miss(struct sync *sync, int64_t barrier);
/* Reports what is complete, and returns when it next has to look. */
int64_t barriers_act(struct sync *sync);
/* Reports every barrier up to `last`, all of whose collectors have been settled. */
void barriers_flush(struct sync *sync, int64_t last);
