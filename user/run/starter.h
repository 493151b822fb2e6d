/*
 * A small process, `lstep-starter`, that makes each workload's process, as a child of lockstep. It
 * is forked before lockstep takes on any priority, CPU list or thread. The new process borrows its
 * memory, since an exec would spend the workload's time on freeing a copy.
 */
#pragma once

#include "base/strings.h"
#include "base/user.h"

struct starter {
	pid_t pid; /* 0 until it is opened */
	int pidfd, socket;
};

#define STARTER_NONE ((struct starter){.pidfd = -1, .socket = -1})

enum {
	GIVEN_OUTPUT,
	GIVEN_ERROR,
	GIVEN_REPORTS, /* see pipelines.h; it keeps its number */
	GIVEN_FDS
};

struct start_order {
	const struct strings *argv;
	const struct strings *cgroups; /* directories that exist */
	const char *run_path;
	int fds[GIVEN_FDS]; /* each may be -1 */
};

struct started {
	pid_t pid;
	unsigned entered; /* a bit for each of the cgroups that it is in */
};

/* Logs why it fails. */
int starter_open(struct starter *starter, const struct user *user);
/*
 * Returns a socket, or a negative errno. The process execs once a byte is sent to that, and exits
 * if it is closed. It must have been reaped before the next call.
 */
int starter_make(const struct starter *starter, const struct start_order *order,
		 struct started *started);
void starter_close(struct starter *starter);
