/*
 * The flight recorder: the sink that keeps the newest events in memory, and saves them under
 * snapshots/ when asked, when its trigger fires, and at the end. It has a thread of its own.
 */
#pragma once

#include "config/stream.h"
#include "event/sink.h"

/* The descriptor and the name of the run directory are lent. Logs why it fails. */
int flight_open(const struct stream_config *config, int directory, const char *name,
		struct event_queue *notices, struct sink **out);
/* From any thread. Returns the socket that struct server_setup describes, or a negative errno. */
int flight_request(void *sink);
