/* The thread that sorts all events into the one stream, and hands that to whoever listens. */
#pragma once

#include "config/resolve.h"
#include "record/cutter.h"
#include "record/outlets.h"
#include "tasks/follow.h"

/* `progress` gets so many of a collector's samples whole, and of later output only the end. */
#define RECORDER_WHOLE_SAMPLES 8
#define RECORDER_TAIL_BYTES 1024

struct recorder;

struct recorder_setup {
	const struct config *config;
	const struct collector_specs *specs;
	struct event_queue *input;
	struct outlets *outlets;
	struct event_queue *progress; /* gets what the main thread shows */
	struct tasks *tasks;          /* or NULL */
	/* It passes the declarations on at once, and the rest only after a short workload. */
	bool spares_workload;
	struct cutter *cutter; /* or NULL. With one, there are no outlets between two runs */
};

int recorder_start(const struct recorder_setup *setup, struct recorder **out);
/* Ends the stream, waits for the thread and frees. */
void recorder_finish(struct recorder *recorder, enum ending reason);
