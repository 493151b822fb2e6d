/* A collector from its launch to its end, with everything needed to observe it and to move it. */
#pragma once

#include "control/collector/attach.h"
#include "control/collector/channels.h"
#include "control/collector/watch.h"
#include "control/process/boost.h"
#include "event/queue.h"

/* What the capture thread keeps of a collector. */
struct capture_state {
	struct event_queue *output;
	int64_t bytes[STREAM_MESSAGES + 1]; /* since its last sample */
	int64_t dropped;
	_Atomic int64_t *dropped_elsewhere; /* on the way to its channel; or NULL */
	_Atomic int64_t begun; /* samples that the timing thread has seen begin, and end */
	int64_t closed;
	int64_t written_ns, drained_ns, sampled_ns;
	bool is_mixed; /* the coming sample's bytes may include a neighbour's */
};

struct collector {
	/* Set before the timing thread starts. That thread changes only the drives' own state. */
	struct collector_spec *spec;
	int index;
	struct held_collector *held; /* its entry in the run's record */
	struct channels channels;
	struct attachment attachment;
	struct watch *watch; /* or NULL */
	struct drive first;
	struct drive fallback;     /* zeroed if the spec has none */
	struct copies *copies;     /* or NULL */
	struct fetcher *fetcher;   /* or NULL */
	struct observer *observer; /* lent */
	int target;                /* the observer's handle of its output */
	bool may_boost;
	bool wakes_on_read; /* its read wakes the timing thread, which then lowers its priority */

	/* These belong to the timing thread. */
	struct drive *drive; /* the one of the two that moves it now */
	struct process_tree tree;
	struct boost boost;
	int64_t launches; /* under this drive */
	int64_t released_ns;
	bool is_held;

	struct capture_state capture;
};

void collector_init(struct collector *collector, struct collector_spec *spec, int index,
		    struct held_collector *held);
/* Attaches, opens its drives, and fills in its entry in the record. Logs why it fails. */
int collector_open(struct collector *collector, enum hold_method hold, bool realtime);
/* Opens its output, and has the observer watch it. Logs why it fails. */
int collector_observe(struct collector *collector, struct observer *observer);
/* The same again for the source of --capture, so that a run gets nothing of the one before. */
int collector_observe_anew(struct collector *collector);
void collector_close(struct collector *collector);

/* The rest is for the timing thread. Sets the collector's leading process; 0 means none. */
void collector_set_process(struct collector *collector, pid_t pid, int drive_fd);
/*
 * Implements sync_output.order for the orders that concern one collector. Fills in `notice` if
 * there is something to tell the user.
 */
int64_t collector_obey(struct collector *collector, enum order order, int64_t boost_budget_ns,
		       struct event *notice);
