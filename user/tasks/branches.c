#include "tasks/branches.h"

#include "base/number.h"

#define OPEN_MAX 4096
/* Past this many, the older half is sent without asking whether the critical path has them. */
#define HELD_MAX 2048
#define LINES_MAX 32

struct open_span {
	struct numbered entry;
	int64_t begin_ns;
};

struct branch {
	struct task_mark end;
	int64_t begin_ns;
	struct step *last; /* NULL if its sender is not known */
};

static void close_span(struct branches *branches, struct open_span *span)
{
	number_table_remove(&branches->open, span);
	branches->open_count--;
	free(span);
}

void branches_mark(struct branches *branches, const struct task_mark *mark)
{
	struct open_span *span = number_table_find(&branches->open, (uint64_t)mark->span);

	if (span && mark->is_end) {
		ARRAY_ADD(branches->ended, {*mark, span->begin_ns, NULL});
		close_span(branches, span);
	} else if (!span && !mark->is_end && branches->open_count < OPEN_MAX) {
		span = number_table_add(&branches->open, (uint64_t)mark->span, sizeof(*span));
		span->begin_ns = mark->time_ns;
		branches->open_count++;
	}
}

static void let_go(struct branches *branches, struct walk *walk, size_t count,
		   const struct machine_view *view)
{
	for (struct branch *each = branches->ended.at; each < branches->ended.at + count; each++) {
		if (view && each->last && !path_is_critical(each->last))
			walk_send(walk, each->last,
				  (struct path_order){each->begin_ns, each->end.time_ns, LINES_MAX,
						      each->end.span},
				  view);
		path_release(&walk->paths, each->last);
	}
	branches->found -= count;
	branches->ended.count -= count;
	if (count > 0)
		memmove(branches->ended.at, branches->ended.at + count,
			branches->ended.count * sizeof(*branches->ended.at));
}

void branches_flush(struct branches *branches, struct walk *walk, int64_t now_ns,
		    const struct machine_view *view)
{
	for (; branches->found < branches->ended.count; branches->found++) {
		struct branch *branch = &branches->ended.at[branches->found];

		if (branch->end.time_ns >= now_ns)
			break;
		branch->last = path_hold(walk_find(walk, branch->end.sender, branch->end.time_ns));
	}
	if (branches->found > HELD_MAX)
		let_go(branches, walk, HELD_MAX / 2, view);
}

void branches_finish(struct branches *branches, struct walk *walk, const struct path_end *end,
		     const struct machine_view *view)
{
	branches_flush(branches, walk, NEVER, view);
	path_set_critical(walk_last_step(end));
	let_go(branches, walk, branches->found, end ? view : NULL);
	NUMBER_TABLE_EACH (struct open_span, span, branches->open)
		close_span(branches, span);
	free(branches->ended.at);
}
