/* The paths of the phases that the critical path does not lead through, as parallel jobs have. */
#pragma once

#include "tasks/tracker.h"
#include "tasks/walk.h"

/* A zeroed struct is empty. */
struct branches {
	struct number_table open;
	ARRAY(struct branch) ended; /* in that order */
	size_t open_count, found;   /* the paths of so many of the ended are known */
};

void branches_mark(struct branches *branches, const struct task_mark *mark);
/* Finds the paths of the spans that ended before `now_ns`. Comes before walk_flush(). */
void branches_flush(struct branches *branches, struct walk *walk, int64_t now_ns,
		    const struct machine_view *view);
/* Sends those that `end` does not lead through, unless it is NULL, and frees all. */
void branches_finish(struct branches *branches, struct walk *walk, const struct path_end *end,
		     const struct machine_view *view);
