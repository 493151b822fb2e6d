/*
 * Turns the kernel's stretches into paths, by the rules of docs/tasks.md. The kernel names a
 * stretch by its id, and may do so until a little after the last thread that was known to hold it
 * has let go.
 */
#pragma once

#include "tasks/path.h"
#include "tasks/processes.h"

/* Start from {.paths.most, .slices}. */
struct walk {
	struct paths paths;
	struct slices
		*slices; /* for the time that others take from the threads that are followed */
	struct number_table ends;           /* of paths, by the id of their last stretch */
	ARRAY(struct path_end *) let_go[2]; /* since the last flush, and before it */
	struct number_table label_numbers;
	ARRAY(struct label *) labels;
	ARRAY(struct cpu_past) cpus;
};

struct walker {
	const struct task_process *process;
	pid_t tid;
};

/*
 * Adds a stretch of that thread, in that state. `waker` may be NULL. Returns the end
 * of the thread's path, held.
 */
struct path_end *walk_add(struct walk *walk, const struct tasks_stretch *stretch,
			  enum thread_state state, struct walker thread,
			  const struct task_program *waker);
/* NULL if the id is not known. */
struct path_end *walk_hold(struct walk *walk, uint64_t id);
void walk_let_go(struct walk *walk, struct path_end *end);
/* Once every thread that has run is known to hold what it does. */
void walk_flush(struct walk *walk);
/* NULL for NULL. */
struct step *walk_last_step(const struct path_end *end);
/* The path of the thread of that process that sent a mark then, or NULL. */
struct step *walk_find(const struct walk *walk, pid_t pid, int64_t time_ns);

struct path_order {
	int64_t begin_ns, end_ns;
	size_t lines; /* it is folded to about so many */
	int64_t span; /* whose path it is; or 0 for the workload's */
};

void walk_send(struct walk *walk, const struct step *last, struct path_order order,
	       const struct machine_view *view);
void walk_free(struct walk *walk);
