/* The processes of one collector that are held, boosted or kicked. Nothing here allocates. */
#pragma once

#include <stdbool.h>
#include <sys/types.h>

#include "base/proc.h"

#define TREE_PROCESSES_MAX 64
#define TREE_THREADS_MAX 128

struct process_tree {
	pid_t leader;     /* 0 while the collector has no process */
	bool is_launched; /* so that it leads a process group of its own */
	bool leader_only;
	/* With `leader_only` under a shell: the program that stands for the leader. Or NULL. */
	const char *leader_name;

	/* As of the last scan. */
	pid_t processes[TREE_PROCESSES_MAX];
	int process_count;
	pid_t threads[TREE_THREADS_MAX];
	int thread_count;
};

/*
 * Finds the processes and threads again. `visit`, unless NULL, is called for every thread, even
 * beyond the limit, before that thread's children are looked up.
 */
void process_tree_scan(struct process_tree *tree, void (*visit)(void *context, pid_t tid),
		       void *context);
int64_t process_tree_cpu_ns(const struct process_tree *tree);
/* Whether none of the processes of the last scan is running, or waiting for a CPU or a disk. */
bool process_tree_is_asleep(const struct process_tree *tree);
