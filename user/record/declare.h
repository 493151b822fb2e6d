/* The events that say what a run is: its host, its config and its collectors. */
#pragma once

#include <jansson.h>

#include "config/resolve.h"

/* What the run really got. */
struct run_conditions {
	bool realtime;
	const char *awake;
	json_t *setup;        /* from machine_setup() */
	json_t *devices;      /* from devices_describe() */
	pid_t relay;          /* or 0 */
	const char *no_tasks; /* why they are not followed, or NULL */
};

void declare_run(struct event_queue *queue, const struct config *config,
		 const struct collectors *collectors, const struct run_conditions *conditions);
/* Runs each known tool to learn its version, which it notes in the spec. */
void declare_collectors(struct event_queue *queue, struct collector_specs *specs);
/* An EVENT_COLLECTOR, as a clone with no time yet. */
struct event *declaration_of(const struct collector_spec *spec, int index,
			     const struct invocation *invocation);
