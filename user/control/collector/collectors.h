/* A run's collectors, and what they share: the observer, the reading and the guardian. */
#pragma once

#include <sys/resource.h>

#include "control/collector/collector.h"

/* The options of `run` that say how collectors are observed and held. */
struct control_options {
	int observe; /* enum observe_method */
	int hook;    /* enum hook */
	char *pin;
	int hold; /* enum hold_method */
	bool no_realtime;
};

struct collectors {
	const struct control_options *options;
	struct collector *at;
	int count;
	struct observer *observer;
	struct share share;
	struct held_record held;
	int guardian;         /* the socket to it; -1 until it has started */
	int run_directory;    /* where held.json is; -1 if there is none */
	const char *run_path; /* lent until the guardian has started */
	char run_id[sizeof(((struct held_record *)0)->id)];
	struct rlimit open_files; /* as it was before lockstep raised its own */
};

/* Opens whatever vanishes by itself if lockstep dies. Logs why it fails; close it either way. */
int collectors_open(struct collectors *collectors, const struct control_options *options,
		    struct collector_spec *specs, int count, bool has_workload);
/*
 * Starts the guardian, and then creates the things that would outlast lockstep. Call it before any
 * thread starts.
 */
int collectors_guard(struct collectors *collectors, int run_directory, const char *run_path);
/* Whether none of them has a process, and no reading is under way. */
bool collectors_are_at_rest(const struct collectors *collectors);
/* If they are to serve a further run: removes the workload's cgroups, and held.json. */
void collectors_leave_run(struct collectors *collectors);
/* In place of collectors_guard(), for a further run. */
void collectors_serve_next(struct collectors *collectors, int run_directory);
/* Starts the threads of the sources that lockstep reads by itself. Logs why it fails. */
int collectors_start_threads(struct collectors *collectors);
/*
 * After collectors_end(): whether such a thread is still running, and may still use the collectors.
 */
bool collectors_have_stuck_thread(const struct collectors *collectors);
/* False if lockstep reads them all by itself. */
bool collectors_need_observer(const struct collectors *collectors);
/* Notes a launched collector for `recover`. */
void collectors_note_launch(struct collectors *collectors, int index, pid_t pid);
void collectors_save(const struct collectors *collectors);
/* Releases everything and ends the launched collectors. */
void collectors_end(struct collectors *collectors);
void collectors_close(struct collectors *collectors);
