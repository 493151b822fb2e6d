/* The one way to read a run's events, wherever they are. */
#pragma once

#include "event/event.h"

struct source;

enum source_result {
	SOURCE_END,
	SOURCE_EVENT,
	SOURCE_NOT_YET, /* only with `follow`: call source_wait() */
};

/* A zeroed struct reads what there is now. */
struct source_options {
	char *key; /* the file of a tcp:// source's key */
	bool follow;
	/* These two only spare a live run work: the caller must still apply the filter. */
	char *filter;
	int64_t depth;
};

/* Opens a run directory, a live run's @NAME or tcp://HOST:PORT. Logs why it fails. */
int source_open_with(const char *where, const struct source_options *options, struct source **out);
/* The same with no options. */
int source_open(const char *where, struct source **out);
void source_close(struct source *source);
/*
 * Returns an enum source_result, or a negative errno that it has logged. The event's text and data
 * are lent until the next call. A trace that is cut short ends after its last whole packet.
 */
int source_read(struct source *source, struct event *event);
/* Waits until a read may give more, or until the deadline. */
void source_wait(struct source *source, int64_t deadline_ns);
