/* Turning `mark` requests into events: their limits, their time, and which span each lies in. */
#pragma once

#include "event/queue.h"
#include "event/spans.h"
#include "net/wire/frame.h"

#define SPANS_OPEN_MAX 1024

/* Called before the answer to a mark that begins or ends a span just now. It may be NULL. */
struct mark_hook {
	void (*call)(void *context, int64_t time_ns);
	void *context;
};

/* It starts zeroed, but for its hook. */
struct marks {
	struct mark_hook hook;
	ARRAY(struct open_span *) open; /* in the order in which they began */
	int64_t numbered;
};

/* Queues the event, or does not. Returns the answer, as a new reference. */
json_t *marks_take(struct marks *marks, const struct frame *request, pid_t sender,
		   struct event_queue *input);
void marks_free(struct marks *marks);
