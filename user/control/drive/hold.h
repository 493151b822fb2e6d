/* Pausing and resuming a collector. Nothing here allocates. */
#pragma once

#include "control/process/process_tree.h"

#define HOLD_METHODS "signal|freezer|none"

enum hold_method {
	HOLD_SIGNAL,
	HOLD_FREEZER,
	HOLD_NONE
};

/* A zeroed struct holds nothing. */
struct signal_hold {
	pid_t group; /* 0 if no process group is stopped */
	/* Of the processes outside that group. A stopped one may be killed, and its pid reused. */
	int pidfds[TREE_PROCESSES_MAX];
	int count;
};

/* Stops the tree as it was last scanned. */
int signal_stop(struct signal_hold *hold, const struct process_tree *tree);
void signal_resume(struct signal_hold *hold);
/* Finds who in the tree, or who of that name, has a handler for a kick. Returns 0 if none has. */
pid_t signal_find_catcher(const struct process_tree *tree, int signal, const char *name);

struct freezer {
	int fd; /* -1 for a collector that is held by signals */
	int version;
};

/*
 * The cgroup that would hold a collector: a child of the one that `pid` is in, so that its limits
 * and its accounting still apply. For the caller to free. Logs why it returns NULL.
 */
char *freezer_path(pid_t pid, const char *name);
/* Logs why it fails. */
int freezer_create(struct freezer *freezer, const char *path);
/* Moves a running tree in, but for any process that is in some other cgroup. */
int freezer_adopt(const char *path, struct process_tree *tree);
int freezer_set(const struct freezer *freezer, bool frozen);
