/* Samples the stacks of the workload and its servers, in a thread of its own. docs/profile.md. */
#pragma once

#include "event/queue.h"
#include "tasks/follow.h"

struct profile_setup {
	struct event_queue *output;
	struct tasks *tasks; /* says who the servers are; may be NULL */
	struct owned owned;
	int64_t rate;   /* samples a second on each CPU; 0 for the default */
	bool is_prompt; /* no sample waits for its names, since a snapshot may want it */
};

struct profile;

/* All the others take NULL. */
struct profile *profile_new(void);
/*
 * Before each run: sets up what an earlier one has not left. Returns false if it can't sample.
 * `note` then says why, and otherwise what it must leave out.
 */
bool profile_prepare(struct profile *profile, const struct profile_setup *setup,
		     struct buffer *note);
/* Just before the workload starts. Does nothing the second time. */
int profile_begin(struct profile *profile);
/* Just after its end, and before tasks_end(). */
void profile_stop(struct profile *profile);
/* After that. Returns once all the events have been sent. */
void profile_end(struct profile *profile);
/* After a run: lets go of the programs' files, which would keep a file system busy. */
void profile_close_files(struct profile *profile);
/* The pid of its process, or 0. */
pid_t profile_helper(const struct profile *profile);
void profile_free(struct profile *profile);
