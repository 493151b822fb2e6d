#include "tasks/walk.h"

#include "base/number.h"

/* Who had the CPU is looked up at no more than so many points of a wait. */
#define BLAME_POINTS 8
#define BLAME_LEAST_NS (64 * US)
#define CPU_TURNS_MAX 4096
/* A mark's time is taken a little before its sender wakes lockstep. */
#define SENDING_NS (50 * MS)

struct path_end {
	struct numbered entry;
	struct step *step;
	size_t holders;
	pid_t pid;
	bool woke_lockstep;
	int64_t end_ns;
};

struct label {
	struct numbered entry;
	uint32_t index;
	const struct task_program *program, *by;
	enum thread_state state;
	int call;
};

struct turn {
	int64_t begin_ns, end_ns;
	const struct task_program *program;
};

struct cpu_past {
	ARRAY_MEMBERS(struct turn);
};

static struct path_label label_of(struct walk *walk, struct walker thread, enum thread_state state,
				  int call, const struct task_program *by)
{
	const struct task_program *program = thread.process->program;
	uint64_t number = (uint64_t)program->index << 40 | (by ? by->index + 1 : 0) << 20 |
			  (uint64_t)(call + 1) << 4 | state;
	struct label *label = number_table_find(&walk->label_numbers, number);

	if (!label) {
		label = *ARRAY_ADD(walk->labels,
				   number_table_add(&walk->label_numbers, number, sizeof(*label)));
		*label = (struct label){
			label->entry, (uint32_t)walk->labels.count, program, by, state, call};
	}
	/* Of an outsider, only the name is told. */
	if (!owner_is_followed(program->line.owner))
		return (struct path_label){.what = label->index};
	return (struct path_label){label->index, (int32_t)thread.process->told.pid, thread.tid};
}

static void note_turn(struct walk *walk, const struct tasks_stretch *stretch,
		      const struct task_program *program)
{
	struct cpu_past *past = ARRAY_REACH(walk->cpus, stretch->cpu);

	if (past->count == CPU_TURNS_MAX) {
		past->count /= 2;
		memcpy(past->at, past->at + past->count, past->count * sizeof(*past->at));
	}
	ARRAY_ADD(*past, {(int64_t)stretch->begin_ns, (int64_t)stretch->end_ns, program});
}

/* NULL if it was idle, or that is too long ago. */
static const struct task_program *who_ran(const struct cpu_past *past, int64_t time_ns)
{
	size_t low = FIRST_WHERE(i, past->count, past->at[i].end_ns > time_ns);

	return low < past->count && past->at[low].begin_ns <= time_ns ? past->at[low].program
								      : NULL;
}

/* On the CPU that it got in the end, which has reported all that ran before it. */
static struct step *add_wait_for_cpu(struct walk *walk, struct step *before,
				     const struct tasks_stretch *stretch, struct walker thread)
{
	int64_t begin_ns = (int64_t)stretch->begin_ns,
		length_ns = (int64_t)stretch->end_ns - begin_ns;
	int64_t points = clamp64(length_ns / BLAME_LEAST_NS, 1, BLAME_POINTS);
	const struct cpu_past *past = ARRAY_REACH(walk->cpus, stretch->cpu);

	for (int64_t first = 0, next = 1; first < points; first = next++) {
		const struct task_program *by =
			who_ran(past, begin_ns + length_ns * (2 * first + 1) / (2 * points));
		int64_t from_ns, until_ns;

		while (next < points &&
		       who_ran(past, begin_ns + length_ns * (2 * next + 1) / (2 * points)) == by)
			next++;
		from_ns = begin_ns + length_ns * first / points;
		until_ns = begin_ns + length_ns * next / points;
		if (by && by->line.owner == OWNER_OTHER &&
		    owner_is_followed(thread.process->program->line.owner))
			slices_add(walk->slices, by, AMOUNT_TAKEN, until_ns - from_ns, from_ns,
				   until_ns);
		before = path_extend(&walk->paths, before,
				     label_of(walk, thread, THREAD_CPU, TASKS_NO_CALL, by), from_ns,
				     until_ns);
	}
	return before;
}

struct step *walk_last_step(const struct path_end *end)
{
	return end ? end->step : NULL;
}

static struct step *step_of(const struct walk *walk, uint64_t id)
{
	return walk_last_step(number_table_find(&walk->ends, id));
}

static struct step *add_stretch(struct walk *walk, const struct tasks_stretch *stretch,
				enum thread_state state, struct walker thread,
				const struct task_program *waker)
{
	bool is_workload = thread.process->program->line.owner == OWNER_WORKLOAD;
	bool is_own_wait = !waker || waker->line.owner == OWNER_KERNEL ||
			   waker->line.owner == OWNER_LOCKSTEP || stretch->flags & TASKS_IOWAIT;
	struct step *wakers = is_own_wait ? NULL : step_of(walk, stretch->waker), *before;
	int64_t begin_ns = (int64_t)stretch->begin_ns, end_ns = (int64_t)stretch->end_ns;
	struct path_label label;

	/* An outsider's path only ever counts over the length of a wait for it. */
	if (wakers && (!is_workload || waker->line.owner == OWNER_WORKLOAD))
		return path_hold(wakers);
	before = path_hold(step_of(walk, stretch->previous));
	if (state == THREAD_CPU)
		return add_wait_for_cpu(walk, before, stretch, thread);
	label = label_of(walk, thread, state,
			 stretch->state == TASKS_BLOCKED ? stretch->call.number : TASKS_NO_CALL,
			 waker && waker->line.owner != OWNER_KERNEL &&
					 !(stretch->flags & TASKS_IOWAIT)
				 ? waker
				 : NULL);
	if (wakers && (state == THREAD_NETWORK || state == THREAD_PIPE))
		return path_splice(&walk->paths, before, wakers, label, begin_ns, end_ns);
	return path_extend(&walk->paths, before, label, begin_ns, end_ns);
}

struct path_end *walk_add(struct walk *walk, const struct tasks_stretch *stretch,
			  enum thread_state state, struct walker thread,
			  const struct task_program *waker)
{
	const struct task_program *program = thread.process->program;
	struct step *step =
		program->line.owner == OWNER_KERNEL || program->line.owner == OWNER_LOCKSTEP
			? NULL
			: add_stretch(walk, stretch, state, thread, waker);
	struct path_end *end;

	if (state == THREAD_RUNNING && stretch->kind == TASKS_STRETCH)
		note_turn(walk, stretch, program);
	if (waker && program->line.owner == OWNER_LOCKSTEP &&
	    (end = number_table_find(&walk->ends, stretch->waker)))
		end->woke_lockstep = true;
	if (!step)
		return NULL;
	end = number_table_add(&walk->ends, stretch->id, sizeof(*end));
	end->step = step;
	end->holders = 1;
	end->pid = (pid_t)thread.process->told.pid;
	end->end_ns = (int64_t)stretch->end_ns;
	return end;
}

/* Of several threads, it is the one that woke lockstep, if that was seen. */
struct step *walk_find(const struct walk *walk, pid_t pid, int64_t time_ns)
{
	int64_t least_ns = INT64_MAX;
	struct step *found = NULL;

	NUMBER_TABLE_EACH (struct path_end, end, walk->ends) {
		int64_t off_ns = end->end_ns >= time_ns ? end->end_ns - time_ns
							: 2 * (time_ns - end->end_ns);

		off_ns += end->woke_lockstep ? 0 : SENDING_NS;
		if (pid > 0 && end->pid == pid && off_ns < least_ns) {
			least_ns = off_ns;
			found = end->step;
		}
	}
	return found;
}

struct path_end *walk_hold(struct walk *walk, uint64_t id)
{
	struct path_end *end = number_table_find(&walk->ends, id);

	if (end)
		end->holders++;
	return end;
}

void walk_let_go(struct walk *walk, struct path_end *end)
{
	if (end)
		ARRAY_ADD(walk->let_go[0], end);
}

void walk_flush(struct walk *walk)
{
	__auto_type oldest = walk->let_go[1];

	ARRAY_EACH (end, oldest) {
		if (--(*end)->holders > 0)
			continue;
		path_release(&walk->paths, (*end)->step);
		number_table_remove(&walk->ends, *end);
		free(*end);
	}
	oldest.count = 0;
	walk->let_go[1] = walk->let_go[0];
	walk->let_go[0] = oldest;
	paths_bound(&walk->paths);
}

static struct path_line line_of(const struct walk *walk, const struct path_part *part)
{
	struct path_line line = {part->begin_ns, part->end_ns, part->own_ns, THREAD_OTHER,
				 .owner = OWNER_WORKLOAD};
	const struct label *label =
		part->label.what && walk->labels.at ? walk->labels.at[part->label.what - 1] : NULL;

	if (!label)
		return line;
	line.state = label->state;
	line.pid = part->label.pid;
	line.tid = part->label.tid;
	line.owner = label->program->line.owner;
	snprintf(line.name, sizeof(line.name), "%s", label->program->line.name);
	snprintf(line.call, sizeof(line.call), "%s", call_name(label->call));
	line.by_owner = label->by ? label->by->line.owner : OWNER_WORKLOAD;
	snprintf(line.by, sizeof(line.by), "%s", label->by ? label->by->line.name : "");
	return line;
}

void walk_send(struct walk *walk, const struct step *last, struct path_order order,
	       const struct machine_view *view)
{
	struct paths own = {.most = order.lines};
	struct step *copy =
		path_splice(&own, NULL, last, PATH_UNKNOWN, order.begin_ns, order.end_ns);
	AUTO_BUFFER struct buffer data = {0};
	struct path_parts parts;

	paths_bound(&own);
	parts = path_list(copy, order.begin_ns, order.end_ns);
	ARRAY_EACH (part, parts) {
		struct path_line line = line_of(walk, part);

		path_line_write(&line, &data);
		if (data.size < EVENT_PAYLOAD_MAX / 4 && part + 1 < parts.at + parts.count)
			continue;
		view->send(view->context, &(struct event){.type = EVENT_PATH,
							  .collector = NO_COLLECTOR,
							  .path.span = order.span,
							  .data = data.data,
							  .size = data.size});
		buffer_resize(&data, 0);
	}
	path_release(&own, copy);
	free(parts.at);
}

void walk_free(struct walk *walk)
{
	NUMBER_TABLE_EACH (struct path_end, end, walk->ends) {
		path_release(&walk->paths, end->step);
		number_table_remove(&walk->ends, end);
		free(end);
	}
	ARRAY_EACH (label, walk->labels) {
		number_table_remove(&walk->label_numbers, *label);
		free(*label);
	}
	ARRAY_EACH (past, walk->cpus)
		free(past->at);
	FREE_ALL(walk->labels.at, walk->cpus.at, walk->let_go[0].at, walk->let_go[1].at);
}
