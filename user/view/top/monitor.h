/* What `top` knows of a source, and the instant that it shows. It draws nothing. */
#pragma once

#include "read/state/history.h"
#include "read/state/model.h"
#include "view/top/journal.h"

/* Of memory when monitoring: for the history, and as much again for the events. */
#define MONITOR_BYTES_MAX (64 << 20)
#define MONITOR_KEEP_DEFAULT_NS (3600 * SECOND)

struct monitor_setup {
	const char *where;
	char *key;
	struct rules *rules;
	/* How much of the past to keep. NEVER is all of it, on disk; 0 is as suits the source. */
	int64_t keep_ns;
};

struct monitor {
	struct monitor_setup setup;
	struct source *source;
	struct history *history;
	struct journal *journal;
	struct model *model;
	int64_t keep_ns;
	int64_t first_ns;
	int status; /* the last result of source_read() */

	int64_t pinned_ns; /* NEVER while it shows the latest */
	struct formula *trigger;
	uint64_t trigger_types;
	int64_t trigger_after_ns; /* it pins only after this */
	bool trigger_held;        /* at the last step */
	bool has_fired;           /* and so pinned the time */
};

/* Logs why it fails. The setup's pointers are only lent. */
int monitor_open(struct monitor *monitor, const struct monitor_setup *setup);
void monitor_close(struct monitor *monitor);
/* Reads until the deadline, or until there is nothing more for now. Returns whether it read any. */
bool monitor_read(struct monitor *monitor, int64_t deadline_ns);
/* The stretch of time that it can show, and the instant that it does. */
int64_t monitor_oldest_ns(const struct monitor *monitor);
int64_t monitor_latest_ns(const struct monitor *monitor);
int64_t monitor_shown_ns(const struct monitor *monitor);
/* Pins the nearest instant that it has. */
void monitor_pin(struct monitor *monitor, int64_t time_ns);
/* The same on either clock. Returns false if it has had to take another instant. */
bool monitor_go_to(struct monitor *monitor, struct when when);
void monitor_unpin(struct monitor *monitor);
/* Pins a later or an earlier barrier. */
void monitor_step(struct monitor *monitor, int barriers);
/*
 * "" removes the trigger. A run that has ended is searched from the pinned time, or from its start.
 * On failure, returns -EINVAL and adds the reason to `why`.
 */
int monitor_set_trigger(struct monitor *monitor, const char *text, struct buffer *why);
