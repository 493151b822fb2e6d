/*
 * Real-time priority. Only threads of the ordinary policy are boosted, and only threads at these
 * priorities are put back, so a collector's own choice of policy is kept. Nothing here allocates.
 */
#pragma once

#include <stdint.h>

#include "control/process/process_tree.h"

/* Below the kernel's interrupt threads, which run at 50. */
enum priority {
	PRIORITY_SCANNING = 42, /* eased, with a scan of every process to do */
	PRIORITY_EASED = 43,
	PRIORITY_BOOSTED = 44,
	PRIORITY_GUARDIAN = 45,
	PRIORITY_TIMING = 46,
};

/* What the kernel forgets of threads that are made real-time and then put back. */
struct own_settings {
	struct thread_settings {
		pid_t tid;
		bool resets_on_fork;
		int64_t slack_ns; /* 0 if it is not known */
	} threads[TREE_THREADS_MAX];
	int count;
};

/* A zeroed struct is a collector that has behaved. */
struct boost {
	int64_t cpu_ns;               /* that the tree had used when the boost began */
	int overruns;                 /* in a row */
	int forfeited;                /* boosts that it has yet to go without */
	struct own_settings settings; /* of an attached tree, before the boost */
};

/* Makes the calling thread real-time, but not its children. Priority 0 undoes it. */
int boost_self(int priority);
/* Boosts the tree as it was last scanned. Returns false for one that has overrun. */
bool boost_begin(struct boost *boost, const struct process_tree *tree);
void boost_ease(const struct process_tree *tree, enum priority priority);
/* Returns true if this was one overrun of the budget too many, so that the next are forfeited. */
bool boost_end(struct boost *boost, struct process_tree *tree, int64_t budget_ns);
/* Puts one thread back if it is boosted. The context is not used. */
void boost_undo(void *context, pid_t tid);
/* The same, and gives it its settings back. Those are a struct own_settings, or NULL. */
void boost_restore(void *settings, pid_t tid);
/* Of the threads of the last scan. One that is boosted keeps what was noted of it. */
void boost_note_settings(struct own_settings *settings, const struct process_tree *tree);
