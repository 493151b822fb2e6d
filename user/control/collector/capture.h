/*
 * The thread that drains the collectors' output. The timing thread's events pass through it too, so
 * that each sample follows the very bytes that it owns.
 */
#pragma once

#include "control/collector/channels.h"
#include "control/collector/watch.h"
#include "event/queue.h"

struct capture;

struct capture_source {
	const struct channels *channels;
	struct watch *watch; /* or NULL */
	bool is_attached;
};

struct capture *capture_new(const struct capture_source *sources, int count,
			    struct event_queue *output);
int capture_start(struct capture *capture);
/* Drains what is left, gives it to parting samples, and frees. */
void capture_finish(struct capture *capture);

/* For the timing thread: neither waits or allocates. Events are taken up at the next flush. */
void capture_push(struct capture *capture, const struct event *event);
void capture_flush(struct capture *capture);
