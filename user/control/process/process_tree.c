#include "control/process/process_tree.h"

#include <string.h>

#include "base/clock.h"
#include "base/number.h"

struct scan {
	struct process_tree *tree;
	void (*visit)(void *context, pid_t tid);
	void *context;
};

static enum walk add_process(void *context, pid_t pid)
{
	struct process_tree *tree = ((struct scan *)context)->tree;
	struct proc_stat stat;

	if (tree->leader_only && tree->leader_name &&
	    (proc_stat(pid, &stat) < 0 ||
	     strncmp(stat.name, tree->leader_name, strlen(tree->leader_name)) != 0))
		return WALK_CHILDREN;
	if (tree->process_count < TREE_PROCESSES_MAX)
		tree->processes[tree->process_count++] = pid;
	return tree->leader_only ? WALK_THREADS : WALK_ALL;
}

static void add_thread(void *context, pid_t tid)
{
	const struct scan *scan = context;

	if (scan->tree->thread_count < TREE_THREADS_MAX)
		scan->tree->threads[scan->tree->thread_count++] = tid;
	if (scan->visit)
		scan->visit(scan->context, tid);
}

void process_tree_scan(struct process_tree *tree, void (*visit)(void *context, pid_t tid),
		       void *context)
{
	struct scan scan = {tree, visit, context};

	tree->process_count = tree->thread_count = 0;
	if (tree->leader > 0)
		proc_walk(tree->leader, &(struct proc_walker){add_process, add_thread, &scan});
}

bool process_tree_is_asleep(const struct process_tree *tree)
{
	struct proc_stat stat;

	for (int i = 0; i < tree->process_count; i++)
		if (proc_stat(tree->processes[i], &stat) == 0 && strchr("RD", stat.state))
			return false;
	return true;
}

int64_t process_tree_cpu_ns(const struct process_tree *tree)
{
	int64_t total_ns = 0;

	for (int i = 0; i < tree->process_count; i++) {
		clockid_t clock;

		if (clock_getcpuclockid(tree->processes[i], &clock) == 0)
			total_ns += max64(clock_read_ns(clock), 0);
	}
	return total_ns;
}
