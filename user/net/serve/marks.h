/* Turning `mark` requests into events: their limits, their time, and which spans are open. */
#pragma once

#include "base/strings.h"
#include "event/queue.h"
#include "net/wire/frame.h"

#define MARK_NAME_MAX 255
#define MARK_FIELDS_BYTES_MAX 4096

/* Queues the event, or does not. Returns the answer, as a new reference. */
json_t *marks_take(struct strings *open_spans, const struct frame *request,
		   struct event_queue *input);
