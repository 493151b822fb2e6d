/*
 * Real-time priority. Only threads of the ordinary policy are boosted, and only threads at these
 * priorities are put back, so a collector's own choice of policy is kept. Nothing here allocates.
 */
#pragma once

#include <stdint.h>

#include "control/process/process_tree.h"

/* Below the kernel's interrupt threads, which run at 50. */
enum priority {
	PRIORITY_SCANNING = 42, /* after its instant, while it scans all processes */
	PRIORITY_EASED = 43,
	PRIORITY_BOOSTED = 44,
	PRIORITY_GUARDIAN = 45,
	PRIORITY_TIMING = 46,
};

/* The thread settings that the kernel loses when a thread is made real-time and then put back. */
struct own_settings {
	struct thread_settings {
		pid_t tid;
		bool resets_on_fork;
		int64_t slack_ns; /* 0 if it is not known */
	} threads[TREE_THREADS_MAX];
	int count;
};

/* A collector's use of its boosts. Start with a zeroed struct. */
struct boost {
	int64_t cpu_ns;               /* that the tree had used when the boost began */
	int overruns;                 /* in a row */
	int forfeited;                /* how many more boosts it must go without */
	struct own_settings settings; /* of an attached tree, before the boost */
};

/* Makes the calling thread real-time, but not its children. Priority 0 undoes it. */
int boost_self(int priority);
/* Boosts the tree as it was last scanned. Returns false for one that has overrun. */
bool boost_begin(struct boost *boost, const struct process_tree *tree);
void boost_ease(const struct process_tree *tree, enum priority priority);
/* Returns true if the collector has now overrun its budget too often, and loses its next boosts. */
bool boost_end(struct boost *boost, struct process_tree *tree, int64_t budget_ns);
/* Puts one thread back if it is boosted. The context is not used. */
void boost_undo(void *context, pid_t tid);
/* The same, and gives it its settings back. Those are a struct own_settings, or NULL. */
void boost_restore(void *settings, pid_t tid);
/*
 * Records the settings of the threads in the last scan. A boosted thread keeps its earlier record.
 */
void boost_note_settings(struct own_settings *settings, const struct process_tree *tree);
