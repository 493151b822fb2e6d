/* What a stream says of its run as a whole: the machine's set-up, the workload's cost, and pids. */
#pragma once

#include <jansson.h>
#include <sys/types.h>

#include "base/array.h"
#include "event/event.h"

/* Of the workload, and of every descendant that it or they waited for, from its exec to its end. */
struct workload_cost {
	int64_t status; /* as a shell gives it */
	int64_t signal; /* that ended it, or 0 */
	int64_t wall_ns, user_ns, system_ns;
	int64_t max_rss_bytes; /* of the largest single process */
	/*
	 * From and to storage. A write counts when it dirties a page, even if it is never flushed.
	 */
	int64_t read_bytes, write_bytes;
	int64_t major_faults, voluntary_switches, involuntary_switches;
	/* Descendants that nobody waited for, and so are in none of the figures above. */
	int64_t orphans;
	int64_t orphans_running; /* of those, at the workload's end */
	int64_t orphans_cpu_ns;  /* of the others */
	/* It used at most max_rss_bytes: the kernel's figure is that of lockstep's fork. */
	bool max_rss_is_bound;
	bool interrupted; /* lockstep was interrupted, or ended it since -n or -d ran out */
	bool outlasted;   /* it went on after the last row */
};

/* A zeroed struct is at the start of a stream. Runs of release 0.1.0 leave most of it empty. */
struct run_info {
	json_t *setup;      /* an object of texts, such as "cpu.online": "8"; or NULL */
	char *command;      /* the workload's, or NULL if none has started */
	pid_t workload_pid; /* or 0 */
	bool has_cost;      /* false until the workload ends, and for good if lockstep was killed */
	struct workload_cost cost;
	ARRAY(pid_t) own_pids;
};

/* Takes every event, in order. */
void run_info_feed(struct run_info *info, const struct event *event);
void run_info_free(struct run_info *info);
/* NULL if the run did not record it. */
const char *run_info_setup(const struct run_info *info, const char *name);
/*
 * Whether the pid is lockstep, its guardian, its relay or a launched collector. Polls' pids aren't
 * recorded, but Linux adds their figures to the guardian's, as it adds the workload's to
 * lockstep's.
 */
bool run_info_is_own(const struct run_info *info, pid_t pid);

/* The data of an EVENT_COST. Returns a new reference. */
json_t *workload_cost_json(const struct workload_cost *cost, pid_t pid);
