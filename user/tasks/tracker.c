#include "tasks/tracker.h"

#include <sys/wait.h>

#include "base/number.h"
#include "tasks/branches.h"

/* For so long after a thread got a lock that it had waited for, its short timeouts are waits for
 * it. */
#define RETRIES_NS (500 * MS)
#define PATH_LINES_MAX 20000

struct thread {
	struct numbered entry;
	struct task_process *process;
	pid_t tid;
	struct tasks_counters counters; /* as last reported */
	struct path_end *end;
	int64_t counted_ns; /* up to which its time is in the slices */
	bool is_active;
	/* While it waits, it is counted among that program's threads in that state. */
	struct task_program *waits_in;
	enum thread_state state;
	bool is_contended;
	/* Its last wait, which its next in the same call is likely to resemble. */
	int last_call;
	int64_t retries_until_ns;
	enum thread_state last_state;
};

struct tracker {
	struct tracker_setup setup;
	struct task_processes processes;
	struct number_table threads;
	struct task_list active;
	struct task_list settled; /* those that will count as waiting from the next flush on */
	struct slices slices;
	struct walk walk;
	struct branches branches;
	/* The workload's end. */
	struct path_end *end;
	bool is_end_chosen;
	int64_t end_ns;
};

struct tracker *tracker_new(const struct tracker_setup *setup)
{
	struct tracker *tracker = xcalloc(1, sizeof(*tracker));

	tracker->setup = *setup;
	tracker->processes.view = &tracker->setup.view;
	tracker->slices.begin_ns = tracker->slices.flushed_ns = setup->begin_ns;
	tracker->walk = (struct walk){.paths.most = setup->steps_most, .slices = &tracker->slices};
	return tracker;
}

static void activate(struct tracker *tracker, struct thread *thread)
{
	if (!thread->is_active)
		ARRAY_ADD(tracker->active, thread->entry.number);
	thread->is_active = true;
}

static void stop_waiting(const struct tracker *tracker, struct thread *thread)
{
	if (!thread->waits_in)
		return;
	thread->waits_in->waiting[thread->state]--;
	thread->waits_in->waiting[AMOUNT_CONTENDED] -= thread->is_contended;
	thread->waits_in = NULL;
	thread->counted_ns = max64(thread->counted_ns, tracker->slices.flushed_ns);
}

static void forget_thread(struct tracker *tracker, struct thread *thread)
{
	stop_waiting(tracker, thread);
	walk_let_go(&tracker->walk, thread->end);
	thread->process->threads--;
	number_table_remove(&tracker->threads, thread);
	free(thread);
}

static void take_identity(struct tracker *tracker, const struct tasks_identity *identity)
{
	struct thread *thread = number_table_find(&tracker->threads, identity->task);
	struct task_process *process = processes_meet(&tracker->processes, identity);

	/* A thread that starts another program takes over its process's number. */
	if (identity->kind == TASKS_EXEC && thread)
		thread->tid = (pid_t)identity->tid;
	if (identity->kind == TASKS_EXEC)
		return;
	/* The report of its death was lost. */
	if (thread)
		forget_thread(tracker, thread);
	thread = number_table_add(&tracker->threads, identity->task, sizeof(*thread));
	thread->process = process;
	thread->tid = (pid_t)identity->tid;
	thread->counters =
		identity->kind == TASKS_FORK ? (struct tasks_counters){0} : identity->counters;
	thread->last_state = THREAD_OTHER;
	process->threads++;
	activate(tracker, thread);
}

static uint64_t gain(__u64 now, __u64 *last)
{
	uint64_t gained = now > *last ? now - *last : 0;

	*last += gained;
	return gained;
}

static void take_counters(struct tracker *tracker, struct thread *thread,
			  const struct tasks_stretch *stretch)
{
	struct tasks_counters *used = &thread->process->used, *last = &thread->counters;
	uint64_t read = gain(stretch->counters.read_bytes, &last->read_bytes);
	uint64_t written = gain(stretch->counters.write_bytes, &last->write_bytes);
	int64_t begin_ns = max64((int64_t)stretch->begin_ns, thread->counted_ns);
	/* What it did before a wait, it did in the wait's first tick. */
	int64_t end_ns = stretch->state == TASKS_RUNNING ? (int64_t)stretch->end_ns : begin_ns;

	used->cpu_ns += gain(stretch->counters.cpu_ns, &last->cpu_ns);
	used->user_ns += gain(stretch->counters.user_ns, &last->user_ns);
	used->system_ns += gain(stretch->counters.system_ns, &last->system_ns);
	used->read_bytes += read;
	used->write_bytes += written;
	slices_add(&tracker->slices, thread->process->program, AMOUNT_READ_BYTES, (int64_t)read,
		   begin_ns, end_ns);
	slices_add(&tracker->slices, thread->process->program, AMOUNT_WRITE_BYTES, (int64_t)written,
		   begin_ns, end_ns);
}

static void add_time(struct tracker *tracker, const struct task_program *program, int what,
		     int64_t begin_ns, int64_t end_ns)
{
	begin_ns = max64(begin_ns, tracker->slices.begin_ns);
	if (what <= THREAD_CPU || owner_is_followed(program->line.owner))
		slices_add(&tracker->slices, program, what, end_ns - begin_ns, begin_ns, end_ns);
}

static void count_time(struct tracker *tracker, struct thread *thread,
		       const struct tasks_stretch *stretch, enum thread_state state)
{
	const struct task_program *program = thread->process->program;
	int64_t begin_ns = max64((int64_t)stretch->begin_ns, thread->counted_ns),
		end_ns = (int64_t)stretch->end_ns;

	/* The report of that time was lost. */
	if (thread->counted_ns > 0)
		add_time(tracker, program, THREAD_OTHER, thread->counted_ns, begin_ns);
	add_time(tracker, program, (int)state, begin_ns, end_ns);
	if (state == THREAD_LOCK && wait_was_contended(stretch))
		add_time(tracker, program, AMOUNT_CONTENDED, begin_ns, end_ns);
	if (state == THREAD_CPU && stretch->cpus_allowed < tracker->setup.cpus)
		add_time(tracker, program, AMOUNT_PINNED, begin_ns, end_ns);
	thread->counted_ns = max64(begin_ns, end_ns);
}

/* The path leads to the thread that ended the process, and not to those that it took with it. */
static void take_death(struct tracker *tracker, struct thread *thread,
		       const struct tasks_stretch *stretch)
{
	struct task_process *process = thread->process;
	int code = (int)stretch->exit_code;

	if (process->told.pid == tracker->setup.workload && process->told.pid &&
	    !tracker->is_end_chosen) {
		walk_let_go(&tracker->walk, tracker->end);
		tracker->end = walk_hold(&tracker->walk, stretch->id);
		tracker->is_end_chosen = strcmp(call_name(stretch->call.number), "exit_group") == 0;
	}
	process->told.max_rss_bytes =
		max64(process->told.max_rss_bytes,
		      (int64_t)stretch->peak_pages * tracker->setup.view.page_bytes);
	forget_thread(tracker, thread);
	if (process->threads > 0)
		return;
	if (process->told.pid == tracker->setup.workload && process->told.pid)
		tracker->end_ns = (int64_t)stretch->end_ns;
	/* It may have threads that have never run. The kernel gives the peak only after the last.
	 */
	else if (!process->has_been_forked && stretch->peak_pages == 0 &&
		 process->told.owner != OWNER_KERNEL)
		return;
	process->told.end_ns = (int64_t)stretch->end_ns;
	process->told.status = WIFSIGNALED(code) ? 128 + WTERMSIG(code) : WEXITSTATUS(code);
	processes_end(&tracker->processes, process);
}

static void take_open(struct tracker *tracker, struct thread *thread,
		      const struct tasks_stretch *stretch, enum thread_state state)
{
	struct path_end *end = walk_hold(&tracker->walk, stretch->previous);

	walk_let_go(&tracker->walk, thread->end);
	thread->end = end;
	/* Only a wait that has crossed a tick is sure to be reported when it ends. */
	if (stretch->state != TASKS_BLOCKED || stretch->end_ns <= stretch->begin_ns) {
		activate(tracker, thread);
	} else if (owner_is_followed(thread->process->program->line.owner)) {
		thread->state = state;
		thread->is_contended = state == THREAD_LOCK && wait_was_contended(stretch);
		ARRAY_ADD(tracker->settled, thread->entry.number);
	}
}

static void take_ended(struct tracker *tracker, struct thread *thread,
		       const struct tasks_stretch *stretch, enum thread_state state)
{
	const struct thread *waker =
		stretch->kind == TASKS_STRETCH
			? number_table_find(&tracker->threads, stretch->waker_task)
			: NULL;

	if (waker && tracker->setup.workload && thread->process->told.owner == OWNER_WORKLOAD &&
	    waker->process->told.owner == OWNER_OTHER &&
	    (state == THREAD_NETWORK || state == THREAD_PIPE) && wait_was_answered(stretch))
		processes_make_server(&tracker->processes, waker->process);
	if (stretch->state == TASKS_BLOCKED) {
		thread->last_call = stretch->call.number;
		thread->last_state = state;
	}
	walk_let_go(&tracker->walk, thread->end);
	thread->end = walk_add(&tracker->walk, stretch, state,
			       (struct walker){thread->process, thread->tid},
			       waker ? waker->process->program : NULL);
	if (stretch->kind == TASKS_DEAD)
		take_death(tracker, thread, stretch);
	else
		activate(tracker, thread);
}

void tracker_take(struct tracker *tracker, const void *record)
{
	const struct tasks_stretch *stretch = record;
	struct thread *thread;
	enum thread_state state;

	if (stretch->kind >= TASKS_SEEN) {
		take_identity(tracker, record);
		return;
	}
	thread = number_table_find(&tracker->threads, stretch->task);
	if (!thread)
		return;
	state = wait_state(stretch, stretch->call.number == thread->last_call ? thread->last_state
									      : THREAD_OTHER);
	if (state == THREAD_LOCK && stretch->waker_task && wait_was_contended(stretch))
		thread->retries_until_ns = (int64_t)stretch->end_ns + RETRIES_NS;
	else if (state == THREAD_SLEEP && (int64_t)stretch->end_ns < thread->retries_until_ns &&
		 wait_may_be_retry(stretch))
		state = THREAD_LOCK;
	stop_waiting(tracker, thread);
	take_counters(tracker, thread, stretch);
	/* Time counts in whole ticks, and a death's is exact. */
	if (stretch->kind != TASKS_DEAD)
		count_time(tracker, thread, stretch, state);
	(stretch->kind == TASKS_OPEN ? take_open : take_ended)(tracker, thread, stretch, state);
}

void tracker_cut(struct tracker *tracker, int64_t time_ns)
{
	slices_cut(&tracker->slices, time_ns);
}

void tracker_mark(struct tracker *tracker, const struct task_mark *mark)
{
	slices_cut(&tracker->slices, mark->time_ns);
	if (tracker->setup.workload)
		branches_mark(&tracker->branches, mark);
}

void tracker_list_active(struct tracker *tracker, struct task_list *tasks)
{
	tasks->count = 0;
	ARRAY_EACH (task, tracker->active) {
		struct thread *thread = number_table_find(&tracker->threads, *task);

		if (thread && thread->is_active)
			ARRAY_ADD(*tasks, *task);
		if (thread)
			thread->is_active = false;
	}
	tracker->active.count = 0;
}

static void send_slices(struct tracker *tracker, struct probe_totals totals)
{
	AUTO_BUFFER struct buffer data = {0};
	struct event event;

	while (slices_take(&tracker->slices, &event, &data)) {
		event.threads.lost = totals.lost;
		event.threads.cost_ns = totals.cost_ns;
		tracker->setup.view.send(tracker->setup.view.context, &event);
	}
}

void tracker_flush(struct tracker *tracker, int64_t now_ns, struct probe_totals totals)
{
	struct slices *slices = &tracker->slices;

	now_ns = max64(now_ns, slices->flushed_ns);
	ARRAY_EACH (program, tracker->processes.programs)
		for (int state = 0; state <= AMOUNT_CONTENDED; state++)
			slices_add(slices, *program, state,
				   (*program)->waiting[state] * (now_ns - slices->flushed_ns),
				   slices->flushed_ns, now_ns);
	slices_flush(slices, now_ns);
	ARRAY_EACH (task, tracker->settled) {
		struct thread *thread = number_table_find(&tracker->threads, *task);

		if (!thread || thread->is_active || thread->waits_in)
			continue;
		thread->waits_in = thread->process->program;
		thread->waits_in->waiting[thread->state]++;
		thread->waits_in->waiting[AMOUNT_CONTENDED] += thread->is_contended;
	}
	tracker->settled.count = 0;
	send_slices(tracker, totals);
	branches_flush(&tracker->branches, &tracker->walk, now_ns, &tracker->setup.view);
	walk_flush(&tracker->walk);
}

bool tracker_has_end(const struct tracker *tracker)
{
	return tracker->end_ns > 0;
}

void tracker_finish(struct tracker *tracker, int64_t wall_ns)
{
	int64_t end_ns = tracker->end_ns ?: tracker->slices.flushed_ns;

	if (wall_ns > 0)
		walk_send(
			&tracker->walk, walk_last_step(tracker->end),
			(struct path_order){max64(end_ns - wall_ns, 0), end_ns, PATH_LINES_MAX, 0},
			&tracker->setup.view);
	branches_finish(&tracker->branches, &tracker->walk, wall_ns > 0 ? tracker->end : NULL,
			&tracker->setup.view);
	NUMBER_TABLE_EACH (struct thread, thread, tracker->threads)
		forget_thread(tracker, thread);
	processes_finish(&tracker->processes);
	walk_free(&tracker->walk);
	slices_free(&tracker->slices);
	processes_free(&tracker->processes);
	FREE_ALL(tracker->active.at, tracker->settled.at, tracker);
}
