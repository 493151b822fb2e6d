/* The events that say what a run is: its host, its config and its collectors. */
#pragma once

#include "event/queue.h"
#include "run/crew.h"

/* `realtime` and `awake` are what the run really got. */
void about_send_run(struct event_queue *queue, const struct crew *crew, bool realtime,
		    const char *awake);
/* The tool's version, for the caller to free; NULL if it is not known. Runs the tool. */
char *about_tool_version(const struct collector_spec *spec);
/* An EVENT_COLLECTOR, as a clone with no time yet. */
struct event *about_collector(const struct collector_spec *spec, int index,
			      const struct invocation *invocation, const char *version);
/* The kernel's estimate of the wall clock's error, or NO_DURATION if nothing synchronizes it. */
int64_t about_clock_error_ns(void);
