/* The sink that streams a run to `lockstep receive`, on a thread of its own. */
#pragma once

#include "event/sink.h"
#include "net/wire/key.h"

struct sender_setup {
	const char *address;
	const struct key *key; /* lent; NULL for none */
	size_t buffer_bytes;
	int64_t patience_ns; /* at the end, for a receiver that takes nothing */
	bool is_only_copy;   /* then closing fails unless the receiver has the end */
	struct event_queue *notices;
};

struct sink *sender_open(const struct sender_setup *setup);
