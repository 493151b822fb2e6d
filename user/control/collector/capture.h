/*
 * The thread that drains the collectors' output. The timing thread's events pass through it too, so
 * that each sample follows the very bytes that it owns.
 */
#pragma once

#include "control/collector/collector.h"

struct capture;

struct capture *capture_new(struct collector *collectors, int count, struct event_queue *output);
int capture_start(struct capture *capture);
/* Drains what is left, gives it to parting samples, and frees. */
void capture_finish(struct capture *capture);

/* For the timing thread: neither waits or allocates. Events are taken up at the next flush. */
void capture_push(struct capture *capture, const struct event *event);
void capture_flush(struct capture *capture);
