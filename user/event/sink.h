/* A destination for a run's events. One thread makes all the calls, and none of them may wait. */
#pragma once

#include "event/event.h"

struct sink {
	/* Events come in time order, from EVENT_RUN to EVENT_END, and are only lent. */
	void (*write)(struct sink *sink, const struct event *event);
	/* Finishes and frees the sink. It alone may wait, for a bounded time. Logs why it fails. */
	int (*close)(struct sink *sink);
};
