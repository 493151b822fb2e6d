/*
 * All that a run holds, and has to release. The guardian has a copy, and held.json
 * keeps one for `recover`.
 */
#pragma once

#include <stdbool.h>
#include <stdint.h>
#include <sys/types.h>

#include "base/strings.h"
#include "control/process/boost.h"

#define HELD_RECORD_FILE "held.json"
/*
 * Each launched collector has the run's id in this variable, so that stray children can be found.
 */
#define HELD_RECORD_MARKER "LOCKSTEP_COLLECTOR_OF"

/* The start time tells a process from a later one with the same pid. A pid of 0 is none. */
struct identity {
	pid_t pid;
	int64_t started;
};

enum relaunch {
	RELAUNCH_NEVER,
	RELAUNCH_AT_ONCE, /* a poll, which then waits to be started */
	RELAUNCH_BACKING_OFF,
};

/* A collector, as the guardian and `recover` see it. */
struct held_collector {
	struct identity process;
	bool attached; /* it is not ours to end */
	bool leader_only;
	bool never_stopped; /* lockstep never sends it SIGSTOP, so a stop is somebody else's */
	bool never_boosted;
	char *cgroup;                  /* or NULL */
	struct own_settings *settings; /* of an attached tree, as it was found; or NULL */
	enum relaunch relaunch;        /* not in held.json */
};

/* Memory that lockstep and its guardian share. */
struct guardian_link {
	_Atomic int64_t exits_taken; /* that lockstep has handled */
	_Atomic bool needs_patrol;   /* a process may be held or boosted */
	int timer;                   /* lockstep sets it, to wake the guardian for a patrol */
	int64_t timer_ns;
};

struct held_record {
	char id[33];
	struct identity owner;
	struct identity guardian;
	struct held_collector *collectors;
	size_t count;
	struct guardian_link *link; /* not in held.json */
	struct strings cgroups; /* the workload's; the workload lives on when they are removed */
	char *cgroup_home;      /* where it then goes, if not to their parents; or NULL */
	struct strings pins;    /* files, and then the directory if the run made it */
};

struct identity identity_of(pid_t pid);
int held_record_save(const struct held_record *held, int directory);
/* -ENOENT if there is no record, or it is from before a reboot. Logs why else it fails. */
int held_record_load(struct held_record *held, int directory);
void held_record_free(struct held_record *held);
