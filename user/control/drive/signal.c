#include <errno.h>
#include <signal.h>
#include <string.h>
#include <unistd.h>

#include "control/drive/hold.h"

int signal_stop(struct signal_hold *hold, const struct process_tree *tree)
{
	int error = -ESRCH;

	/* A signal to the group also reaches a child that is being forked at that moment. */
	if (tree->is_launched && !tree->leader_only && tree->leader > 0) {
		if (kill(-tree->leader, SIGSTOP) < 0)
			return -errno;
		hold->group = tree->leader;
		error = 0;
	}
	for (int i = 0; i < tree->process_count; i++) {
		pid_t pid = tree->processes[i];
		int pidfd;

		if (hold->group && (pid == hold->group || getpgid(pid) == hold->group))
			continue;
		pidfd = proc_pidfd(pid);
		if (pidfd < 0)
			continue;
		hold->pidfds[hold->count++] = pidfd;
		if (error < 0)
			error = proc_signal(pidfd, SIGSTOP);
		else
			proc_signal(pidfd, SIGSTOP);
	}
	if (error < 0)
		signal_resume(hold);
	return error;
}

/* Children first, so that a parent never finds its child stopped: sudo would stop itself. */
void signal_resume(struct signal_hold *hold)
{
	for (int i = hold->count - 1; i >= 0; i--)
		proc_signal(hold->pidfds[i], SIGCONT);
	if (hold->group)
		kill(-hold->group, SIGCONT);
	while (hold->count > 0)
		close(hold->pidfds[--hold->count]);
	hold->group = 0;
}

pid_t signal_find_catcher(const struct process_tree *tree, int signal, const char *name)
{
	for (int i = 0; i < tree->process_count; i++) {
		pid_t pid = tree->processes[i];
		struct proc_stat stat;

		if (name && (proc_stat(pid, &stat) < 0 || strcmp(stat.name, name) != 0))
			continue;
		if (proc_catches(pid, signal))
			return pid;
	}
	return 0;
}
