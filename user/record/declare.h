/* The events that say what a run is: its host, its config and its collectors. */
#pragma once

#include "config/resolve.h"

/* `realtime` and `awake` are what the run really got. */
void declare_run(struct event_queue *queue, const struct config *config,
		 const struct collectors *collectors, bool realtime, const char *awake);
/* Runs each known tool to learn its version, which it notes in the spec. */
void declare_collectors(struct event_queue *queue, struct collector_specs *specs);
/* An EVENT_COLLECTOR, as a clone with no time yet. */
struct event *declaration_of(const struct collector_spec *spec, int index,
			     const struct invocation *invocation);
