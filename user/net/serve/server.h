/* The sink that serves a run's sockets, on a thread of its own: marks, snapshots, subscribers. */
#pragma once

#include <sys/types.h>

#include "event/sink.h"
#include "net/serve/marks.h"
#include "net/wire/key.h"

#define LOCAL_LISTENERS 2

struct server_setup {
	/* Listening sockets, which the server takes over; negative for none. */
	int local[LOCAL_LISTENERS];
	int remote;
	int directory; /* the run's, whose trace subscribers may replay; lent. Negative for none */
	const struct key *key; /* for remote connections; lent */
	uid_t users[2];        /* who may connect locally, beside root and the run's own user */
	struct event_queue *input;
	struct mark_hook at_mark;
	/*
	 * NULL if the run takes no snapshots. Returns a socket or a negative errno. One packet will
	 * come on it: + and the snapshot's path in the run directory, or - and why there is none.
	 */
	int (*snapshot)(void *context);
	void *snapshot_context;
};

struct sink *server_open(const struct server_setup *setup);
