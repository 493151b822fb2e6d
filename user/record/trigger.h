/* --snapshot-on: an expression over the fields of each event, or over the columns of each row. */
#pragma once

#include "base/buffer.h"
#include "event/queue.h"

struct trigger;

/* On failure, returns -EINVAL and adds the reason to `why`. Later doubts go to `notices`. */
int trigger_new(const char *text, struct event_queue *notices, struct trigger **out,
		struct buffer *why);
void trigger_free(struct trigger *trigger);
/*
 * Takes every event. Returns true if the expression has become true since trigger_disarm() and
 * still is, so that a condition which lasts fires once.
 */
bool trigger_feed(struct trigger *trigger, const struct event *event);
void trigger_disarm(struct trigger *trigger);
