/*
 * All that a run has a hand on, and how to let go of it. The guardian has a copy, and held.json
 * keeps one for `recover`.
 */
#pragma once

#include <stdbool.h>
#include <stdint.h>
#include <sys/types.h>

#include "base/strings.h"

#define HOLDINGS_FILE "held.json"
/* In the environment of each launched collector: the run's id, by which strays are found. */
#define HOLDINGS_MARKER "LOCKSTEP_COLLECTOR_OF"

/* The start time tells a process from a later one with the same pid. A pid of 0 is none. */
struct identity {
	pid_t pid;
	int64_t started;
};

struct holding {
	struct identity process;
	bool attached; /* it is not ours to end */
	bool leader_only;
	bool never_stopped; /* by a signal, so a stop is somebody else's */
	bool never_boosted;
	char *cgroup; /* or NULL */
};

struct holdings {
	char id[33];
	struct identity owner;
	struct identity guardian;
	struct holding *items;
	size_t count;
	struct strings pins; /* files, and then the directory if the run made it */
};

struct identity identity_of(pid_t pid);
int holdings_save(const struct holdings *holdings, int directory);
/* -ENOENT if there is no record, or it is from before a reboot. Logs why else it fails. */
int holdings_load(struct holdings *holdings, int directory);
void holdings_free(struct holdings *holdings);

/* Thaws, resumes and unboosts. */
void holdings_release(const struct holdings *holdings);
/* Kills the launched collectors without the help of their parent. Returns how many it found. */
int holdings_kill(const struct holdings *holdings);
/* Removes the cgroups, having put attached processes back, and the pinned maps. */
int holdings_remove(const struct holdings *holdings);
