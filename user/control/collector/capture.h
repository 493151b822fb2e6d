/*
 * The thread that drains the collectors' output. The timing thread's events also pass through it,
 * so that each sample event directly follows the sample's bytes.
 */
#pragma once

#include "control/collector/collector.h"

struct capture;

struct capture *capture_new(struct collector *collectors, int count, struct event_queue *output);
int capture_start(struct capture *capture);
/* Drains the remaining output into samples with the role `parting`, and frees the capture. */
void capture_finish(struct capture *capture);

/* For the timing thread: neither function waits or allocates. Events move on at the next flush. */
void capture_push(struct capture *capture, const struct event *event);
void capture_flush(struct capture *capture);
