/*
 * A set of collectors at work, with their guardian, threads and queues. They serve one run, or if
 * nothing of one run can show in the next, a series.
 */
#pragma once

#include "config/resolve.h"
#include "control/timing/stay_awake.h"
#include "control/timing/timing.h"
#include "record/recorder.h"
#include "run/first_values.h"
#include "run/progress.h"

enum series {
	SERIES_NONE,
	SERIES_PLAIN,
	SERIES_WITH_COMMANDS, /* between the runs, such as --prepare, which may change anything */
};

enum lifetime {
	LIFE_ONE_RUN,
	LIFE_RESTING, /* none has a process, and they are read only during the runs */
	LIFE_RUNNING, /* they stay aligned between the runs, and their stream is cut */
};

struct collecting {
	const struct config *config;
	struct collector_specs *specs;
	enum lifetime lifetime;
	struct collectors collectors;
	enum stay_awake awake;
	int awake_fd;
	int scope_fd; /* keeps the workload's scope, if it has one */
	bool is_memory_locked;
	struct event_queue *input, *recorded; /* to the recorder, and from it */
	struct progress *progress;
	struct first_values *first_values;
	struct milestones milestones;
	/* Each of these may be NULL. */
	struct capture *capture;
	struct timing *timing;
	struct cutter *cutter;
	struct recorder *idle_recorder; /* feeds the cutter between two runs */
};

/* The specs are lent. These log why they fail; free it either way. */
int collecting_open(const struct config *config, struct collector_specs *specs, enum series series,
		    struct collecting **out);
/* Starts the guardian if need be, and lists in the run's directory what is held. */
int collecting_guard(struct collecting *collecting, int directory, const char *path);
/* Starts the threads, unless they still run. */
int collecting_start(struct collecting *collecting, bool realtime, bool has_idle_states);
/* Ends the timing thread, if it runs. Returns whether it had failed. */
bool collecting_stop_timing(struct collecting *collecting);
/* After a run's measured part, one of these two. This returns false if they can't serve another. */
bool collecting_keep(struct collecting *collecting);
/* Ends their processes and threads, but for the capture, which has their last output to read. */
void collecting_end(struct collecting *collecting);
/* After either: sends the last output of those that have stopped. */
void collecting_drain(struct collecting *collecting);
/* For those that are kept, once the run's own recorder has finished. */
void collecting_idle(struct collecting *collecting);
/* Before a further run. Returns false if they must be opened anew. */
bool collecting_resume(struct collecting *collecting, bool follows_other_work);
/* Takes NULL. Returns false, and frees nothing, if a thread of theirs is stuck. */
bool collecting_free(struct collecting *collecting);
