/*
 * From the kernel's reports to events: each process, the threads' time in slices, and at the end
 * the critical path. It makes no system calls, so it runs under simulation too.
 */
#pragma once

#include "tasks/processes.h"

struct tracker_setup {
	struct machine_view view;
	pid_t workload; /* whose end the path leads to; or 0 */
	int64_t begin_ns;
	size_t steps_most;
	int64_t cpus; /* that are online */
};

/* An edge of a span. */
struct task_mark {
	int64_t time_ns, span;
	pid_t sender;
	bool is_end;
};

struct task_list {
	ARRAY_MEMBERS(uint64_t);
};

/* As in an EVENT_THREADS. */
struct probe_totals {
	int64_t lost, cost_ns;
};

struct tracker;

struct tracker *tracker_new(const struct tracker_setup *setup);
/* Takes one record of the ring. */
void tracker_take(struct tracker *tracker, const void *record);
/* Ends a slice then. */
void tracker_cut(struct tracker *tracker, int64_t time_ns);
/* The same at an edge of a span, which may get a path of its own. */
void tracker_mark(struct tracker *tracker, const struct task_mark *mark);
/*
 * Lists the threads that have run since they were last asked about. The caller asks the kernel for
 * the stretch that each is in, takes those records, and then flushes.
 */
void tracker_list_active(struct tracker *tracker, struct task_list *tasks);
/* `now_ns` is the tick up to which it asked. */
void tracker_flush(struct tracker *tracker, int64_t now_ns, struct probe_totals totals);
/* Whether the workload's last thread has been reported dead. */
bool tracker_has_end(const struct tracker *tracker);
/* After a last flush. Sends the rest, with a path of that length unless it is 0, and frees the
 * tracker. */
void tracker_finish(struct tracker *tracker, int64_t wall_ns);
