#include "control/guardian/terminate.h"

#include <errno.h>
#include <signal.h>
#include <sys/wait.h>
#include <unistd.h>

#include "base/array.h"
#include "base/clock.h"
#include "base/number.h"
#include "base/proc.h"
#include "control/process/boost.h"

/* SIGINT comes first because tools finish their output on it: SIGTERM leaves iostat's JSON open. */
static const struct {
	int signal;
	int64_t patience_ns;
} stages[] = {{SIGINT, 500 * MS}, {SIGTERM, 250 * MS}, {SIGKILL, 3 * SECOND}};

struct pids {
	ARRAY_MEMBERS(pid_t);
};

static enum walk list_descendant(void *pids, pid_t pid)
{
	if (pid == getpid())
		return WALK_CHILDREN;
	ARRAY_ADD(*(struct pids *)pids, pid);
	return WALK_ALL;
}

/* All are found before any is signalled, since a child moves in the tree when its parent dies. */
void terminate_signal_tree(pid_t root, int signal)
{
	struct pids pids = {0};

	proc_walk(root, &(struct proc_walker){list_descendant, boost_undo, &pids});
	ARRAY_EACH (pid, pids) {
		kill(*pid, signal);
		kill(*pid, SIGCONT);
	}
	free(pids.at);
}

/* Returns whether any child is left. */
static bool reap_all(void)
{
	pid_t reaped;

	while ((reaped = waitpid(-1, NULL, WNOHANG)) > 0)
		;
	return reaped == 0;
}

/* The guardian has every signal blocked. */
static void await_child(int64_t patience_ns)
{
	struct timespec patience = clock_timespec(max64(patience_ns, 0));
	sigset_t children;

	sigemptyset(&children);
	sigaddset(&children, SIGCHLD);
	sigtimedwait(&children, NULL, &patience);
}

void terminate_descendants(const struct held_record *held, void (*interrupted)(void *context),
			   void *context)
{
	for (size_t stage = 0; stage < COUNT_OF(stages) && reap_all(); stage++) {
		int64_t until_ns = clock_now_ns() + stages[stage].patience_ns;
		int signal = stages[stage].signal;

		/* A whole group dies at once, however fast its members fork. */
		for (size_t i = 0; i < held->count && signal == SIGKILL; i++) {
			const struct held_collector *collector = &held->collectors[i];

			if (!collector->attached && collector->process.pid &&
			    proc_lives(collector->process.pid, collector->process.started))
				kill(-collector->process.pid, SIGKILL);
		}
		terminate_signal_tree(getpid(), signal);
		if (signal == SIGINT)
			interrupted(context);
		while (reap_all() && clock_now_ns() < until_ns) {
			await_child(signal == SIGKILL ? 2 * MS : until_ns - clock_now_ns());
			/* The children of processes that died have been reparented to us. */
			if (signal == SIGKILL)
				terminate_signal_tree(getpid(), signal);
		}
	}
}
