/* The thread that sorts all events into the one stream, and hands that to whoever listens. */
#pragma once

#include <jansson.h>

#include "config/resolve.h"
#include "record/outlets.h"

struct recorder;

struct recorder_setup {
	const struct config *config;
	const struct collector_specs *specs;
	struct event_queue *input;
	struct outlets *outlets;
	struct event_queue *progress; /* gets what the main thread acts on or shows */
};

int recorder_start(const struct recorder_setup *setup, struct recorder **out);
/* Ends the stream, waits for the thread and frees. Returns a new reference to the run's summary. */
json_t *recorder_finish(struct recorder *recorder, enum ending reason);
