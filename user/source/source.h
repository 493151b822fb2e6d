/* The one way to read a run's events, wherever they are. */
#pragma once

#include "event/event.h"

struct source;

enum source_result {
	SOURCE_END,
	SOURCE_EVENT,
};

/* Opens a run directory. Logs why it fails. */
int source_open(const char *where, struct source **out);
void source_close(struct source *source);
/*
 * Returns an enum source_result, or a negative errno that it has logged. The event's text and data
 * are lent until the next call. A trace that is cut short ends after its last whole packet.
 */
int source_read(struct source *source, struct event *event);
