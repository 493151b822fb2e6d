/* A drive is a way to make a collector sample when it is told to. Each has a file of its own. */
#pragma once

#include "control/fetch/fetcher.h"
#include "control/guardian/held_record.h"
#include "control/process/process_tree.h"
#include "control/sync/sync.h"

#define HOLD_METHODS "signal|freezer|none"
enum hold_method {
	HOLD_SIGNAL,
	HOLD_FREEZER,
	HOLD_NONE
};

/* A signal on which a tool samples. */
struct kick {
	int signal;
	const char *target; /* the name of the process that takes it, or NULL */
	bool is_users;      /* the user chose it, so send it even if no handler shows */
};

/* One collector's drive. The first six members are borrowed from its owner. */
struct drive {
	const struct drive_ops *ops;
	const char *name; /* the collector's */
	const struct kick *kick;
	const struct process_tree *tree; /* as of the last ORDER_PREPARE */
	struct held_collector *held;
	struct fetcher *fetcher; /* or NULL */
	int launch_fd;           /* that the guardian keeps open for each launch; or -1 */
	int fd;      /* that came with the launch, and that the timing thread listens to; or -1 */
	void *state; /* the ops' own: `state_size` bytes, zeroed */
};

enum drive_news {
	NEWS_NONE,
	NEWS_PARKED,
	NEWS_SECOND_SLEEP, /* a long one, beside the one that is parked */
};

/* A function may be NULL unless it is required. Those that return an int give a negative errno. */
struct drive_ops {
	struct drive_traits traits;
	const char *participle;  /* for messages: "the collector is kicked" */
	bool stops_by_signal;    /* so whoever cleans up must send SIGCONT */
	bool overrides_interval; /* the tool's own interval has no effect on when it samples */
	size_t state_size;

	/*
	 * These two run in the main thread, and log why they fail. `open` must leave nothing behind
	 * if lockstep dies; it only notes in `held` what `create` will make once the guardian runs.
	 * A fallback drive can't have a `create`.
	 */
	int (*open)(struct drive *drive);
	int (*create)(struct drive *drive);
	void (*close)(struct drive *drive); /* also if `open` failed */

	/* In the guardian, around the fork of each launch. The second returns `fd`. */
	int (*before_fork)(struct drive *drive);
	int (*after_fork)(struct drive *drive);
	/* In the guardian, with that descriptor, once the collector has been sent SIGINT. */
	void (*after_interrupt)(int fd, int64_t until_ns);
	/* In the child. The first logs why it fails, and runs before the change of user. */
	int (*in_child)(struct drive *drive);
	void (*before_exec)(struct drive *drive);

	/* In the timing thread, so none may allocate or wait. */
	void (*process_changed)(struct drive *drive); /* it was launched, or has exited */
	void (*prepare)(struct drive *drive);
	int (*hold)(struct drive *drive);    /* required with has_own_timer */
	int (*release)(struct drive *drive); /* required */
	/* When `fd` is readable; required with `after_fork`. */
	enum drive_news (*receive)(struct drive *drive, struct sleep_bounds long_sleep);
};

extern const struct drive_ops drive_signal, drive_freezer, drive_poll, drive_kick, drive_gate,
	drive_passive, drive_in_process;

/* The first drive that a run's events give this label, such as "poll"; or NULL. */
const struct drive_ops *drive_find(const char *label);
/* Takes a drive whose first six members are set. Logs why it fails; close it either way. */
int drive_open(struct drive *drive);
/* Also for a zeroed struct. */
void drive_close(struct drive *drive);
/* The first call tries a gate in a child. Call it before any thread starts. */
bool gate_is_supported(void);
