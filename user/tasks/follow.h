/* Follows every process and every wait while the workload runs, in a thread of its own. */
#pragma once

#include "event/queue.h"
#include "tasks/owners.h"

struct probe;
struct tasks;

/* Borrows the probe. Returns NULL if there is none, which all the others take. */
struct tasks *tasks_new(struct event_queue *output, struct probe *probe, bool wants_arguments);
/* From any thread: shows it the run's events, for the times of the barriers and the marks. */
void tasks_watch(struct tasks *tasks, const struct event *event);
/* Just before the workload starts. Does nothing the second time. */
int tasks_begin(struct tasks *tasks, struct owned owned);
/* After its end, and with its wall time, or 0. Returns once all the events have been sent. */
void tasks_end(struct tasks *tasks, int64_t wall_ns);
/* Before it begins: keep the pids of the servers, for the next call. */
void tasks_keep_servers(struct tasks *tasks);
/* From any thread: gives each process that has become a server since the last call. */
void tasks_list_servers(struct tasks *tasks, void (*take)(void *context, pid_t pid), void *context);
void tasks_free(struct tasks *tasks);
