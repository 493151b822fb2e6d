/* Turning `mark` requests into events: their limits, their time, and which spans are open. */
#pragma once

#include "event/queue.h"
#include "event/spans.h"
#include "net/wire/frame.h"

#define SPANS_OPEN_MAX 1024

/* Queues the event, or does not. Returns the answer, as a new reference. */
json_t *marks_take(struct spans *spans, const struct frame *request, struct event_queue *input);
