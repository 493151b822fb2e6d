/* The sink that stores a run directory. It has its own thread, so a stalled disk stalls no one. */
#pragma once

#include "event/sink.h"

/* The directory must be empty, and its descriptor is only lent. Complaints go to `notices`. */
int disk_open(int directory, struct event_queue *notices, struct sink **out);
/* Waits a moment at most, until it has stored its first events. */
void disk_await_start(struct sink *sink);
