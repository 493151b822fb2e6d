/*
 * The method itself: timestamps in, orders and events out. It makes no system call, reads no clock
 * and allocates only in sync_new(), so the simulator runs the same code as a real run. Times are on
 * CLOCK_MONOTONIC.
 */
#pragma once

#include "event/event.h"

#define SYNC_EVERY_MAX 3600

/* Everything that sync/ knows about a drive, which is a way to move a collector. */
struct drive_traits {
	enum drive_kind kind; /* only for the events */
	/*
	 * The collector samples by itself, so its rhythm is learned and a hold delays it. Without a
	 * timer, it samples when it is released.
	 */
	bool has_own_timer;
	bool must_park;       /* a release does nothing until sync_parked() */
	bool ends_by_exiting; /* each sample is a process of its own, whose exit ends it */
	bool is_in_process;   /* a poll that starts no process, and tells its own reading */
	bool is_passive;      /* it is never moved, and is due at no barrier */
};

enum order {
	ORDER_PREPARE, /* a hold or a release is near: do now whatever would delay it */
	ORDER_BOOST,   /* real-time priority */
	ORDER_EASE,    /* lower its priority, so that those yet to write go first */
	ORDER_UNBOOST,
	ORDER_HOLD,
	ORDER_HOLD_IF_ASLEEP,
	ORDER_RELEASE,     /* by its drive: resume it, start the poll, kick it, or open its gate */
	ORDER_ABORT,       /* end a poll that timed out */
	ORDER_REDRIVE,     /* launch it anew with its fallback drive */
	ORDER_LEAVE_ALONE, /* it is passive from now on */
	ORDER_READ,        /* take the shared reading, which is for all */
	ORDER_SERVE,       /* write the latest shared reading to its copies */
	/*
	 * These apply to all collectors: on when the first needs a spot check, off when the last is
	 * done.
	 */
	ORDER_SPOT_CHECK,
	ORDER_END_SPOT_CHECK,
};

/* What a collector's processes have done so far, and what they hold open. */
struct activity {
	int64_t cpu_ns;
	int64_t wakes;
	bool listens;
	bool is_connected;
	bool awaits_events; /* of files or of the kernel: it has an inotify or an eBPF descriptor */
	bool has_sleeper;   /* one of its threads is in a plain sleep */
};

struct sync_output {
	void *context;
	/* Returns when the order took effect, or -1 if it could not be carried out. */
	int64_t (*order)(void *context, int index, enum order order);
	void (*event)(void *context, const struct event *event);
	struct activity (*look)(void *context, int index);
};

struct sync_collector_setup {
	const struct drive_traits *drive;
	/* For a period that is to be kept, and that a hold can't fit; NULL if it has none. */
	const struct drive_traits *fallback;
	/*
	 * The traits to use if it can't be moved after all; NULL if the user insists on moving it.
	 */
	const struct drive_traits *passive;
	enum align align;
	int64_t every;
	int64_t tolerance_ns;
	int64_t nominal_ns; /* the interval that it is known to have been given, or 0 */
	int64_t timeout_ns; /* a poll's; 0 is until it is next due */
	bool restarts;
	bool shares_instant; /* an in-process source that uses the shared reading's instant */
	bool is_unknown;     /* no preset says what it does */
	/* The rest is for a tool that lockstep knows. */
	enum timer_kind timer; /* TIMER_UNKNOWN if it has to be learned */
	bool arms_timer_first; /* as a sample begins, and not as it ends */
	/* Sets of enum counter_file: those that it has copies of, and those that it reads live. */
	unsigned copies;
	unsigned live_files;
};

/* Zero is "not given" throughout. */
struct sync_setup {
	const struct sync_collector_setup *collectors;
	int count;
	int cpus;
	int64_t interval_ns;
	int64_t assumed_ns; /* with no interval: the least that the collectors' own can be */
	int64_t needed_ns;  /* the period is stretched at least to this */
	bool exact;
	bool watch_only;
	int64_t offset_ns;
	int64_t first_barrier_ns;
	int64_t lock_timeout_ns;
	bool require_lock;
	int64_t resync_every;
	int64_t resync_drift_ns;
	int64_t max_delay_ns;
	int64_t measure_count;
	int64_t measure_ns;
	bool starts_at_once; /* measuring begins at the first barrier, and not at the lock */
	/*
	 * With that: no barrier is waited for. The in-process sources are read at once, and again
	 * at the finish. Any other collector joins when it is ready, and sits out the last row.
	 */
	bool has_short_rows;
	bool is_cut;            /* into runs, so that any measured barrier may be the last of one */
	unsigned visible_files; /* the counter files whose live reads are always seen */
	bool has_spot_checks;   /* which see the reads of the others */
};

struct sync_read {
	int64_t time_ns;
	unsigned file; /* an enum counter_file */
	bool is_copy;
	bool by_spot_check;
	bool is_merged; /* the last of several reads; it may have happened long ago */
};

enum sync_state {
	SYNC_LEARNING,
	SYNC_RUNNING,
	SYNC_DONE,
	SYNC_FAILED
};

struct sync;

struct sync *sync_new(const struct sync_setup *setup, const struct sync_output *output,
		      int64_t now_ns, int64_t wall_offset_ns);
void sync_free(struct sync *sync);

/* Each turn of the caller's loop is sync_wake(), then whatever has happened, then sync_act(). */
void sync_wake(struct sync *sync, int64_t now_ns, int64_t wall_offset_ns);
void sync_launched(struct sync *sync, int index);
void sync_wrote(struct sync *sync, int index, int64_t time_ns, int64_t pid, int64_t size);
/* Reports a write at an unknown time since the last turn, while lockstep was stopped. */
void sync_wrote_unheard(struct sync *sync, int index);
void sync_has_read(struct sync *sync, int index, const struct sync_read *read);
/* One of its processes has begun a sleep. Only those of the first cycles are of use. */
void sync_slept(struct sync *sync, int index, int64_t time_ns, int64_t until_ns);
/* Around this time, reads may have gone unseen. */
void sync_was_blind(struct sync *sync, int64_t time_ns);
/* Since when the spot check that was ordered has been seeing reads, or NEVER. */
void sync_spot_check_began(struct sync *sync, int64_t time_ns);
/*
 * A collector is *parked* when it waits for its release: a gated one has begun its long sleep, or a
 * poll is ready to start.
 */
void sync_parked(struct sync *sync, int index);
/* A gated collector has begun a second long sleep, so the gate may have caught the wrong one. */
void sync_slept_twice(struct sync *sync, int index);
/* Just before the sync_exited() of a sample that was taken in process. */
void sync_fetched(struct sync *sync, int index, int64_t began_ns, int64_t ended_ns,
		  int64_t window_ns);
void sync_exited(struct sync *sync, int index, int64_t status);
/* Carries out what is due, and returns when to call again. */
int64_t sync_act(struct sync *sync);

/* Makes the first barrier at or after `time_ns` the last. With short rows, it comes at that time.
 */
void sync_finish(struct sync *sync, int64_t time_ns);
/* Releases everything, and is done within a moment. */
void sync_interrupt(struct sync *sync);
/* While paused, nothing is held or boosted. */
void sync_pause(struct sync *sync, bool paused);

enum sync_state sync_state(const struct sync *sync);
/* Whether any process is held or boosted. */
bool sync_is_moving_any(const struct sync *sync);
/* Whether this turn came so late that lockstep, or the machine, must have been stopped. */
bool sync_was_stalled(const struct sync *sync);
/* Whether the time that sync_act() returned is a release, for which microseconds count. */
bool sync_next_is_release(const struct sync *sync);
/*
 * Whether the shared reading is waiting for a collector's first read, so that the caller must not
 * sleep.
 */
bool sync_is_meeting(const struct sync *sync);
/* Until this time, waking for each write would only take a CPU from the collectors. */
int64_t sync_undisturbed_until_ns(const struct sync *sync);
/* The first barrier after a time, or NEVER while there is no period. */
int64_t sync_barrier_after(const struct sync *sync, int64_t time_ns);
/* How long a boost lasts past the moment for which it is needed. */
int64_t sync_boost_budget_ns(const struct sync *sync);

struct sleep_bounds {
	int64_t least_ns;
	int64_t most_ns;
};

/* How long after its release a poll is aborted. */
int64_t sync_poll_patience_ns(const struct sync *sync, int index);

/* Which sleeps of a gated collector can be its wait for the next sample. */
struct sleep_bounds sync_long_sleep(const struct sync *sync, int index);
