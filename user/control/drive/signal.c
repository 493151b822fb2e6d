/* Holds a collector with SIGSTOP, and releases it with SIGCONT. */
#include <errno.h>
#include <signal.h>
#include <unistd.h>

#include "control/drive/drive.h"

/* What is stopped. */
struct stopped {
	pid_t group; /* 0 if no process group is */
	/*
	 * The processes outside that group. These are pidfds, since a stopped process may be killed
	 * and its pid reused.
	 */
	int pidfds[TREE_PROCESSES_MAX];
	int count;
};

/* Children first, so that a parent never finds its child stopped: sudo would stop itself. */
static int release(struct drive *drive)
{
	struct stopped *stopped = drive->state;

	for (int i = stopped->count - 1; i >= 0; i--)
		proc_signal(stopped->pidfds[i], SIGCONT);
	if (stopped->group)
		kill(-stopped->group, SIGCONT);
	while (stopped->count > 0)
		close(stopped->pidfds[--stopped->count]);
	stopped->group = 0;
	return 0;
}

static int hold(struct drive *drive)
{
	const struct process_tree *tree = drive->tree;
	struct stopped *stopped = drive->state;
	int error = -ESRCH;

	/* A signal to the group also reaches a child that is being forked at that moment. */
	if (tree->is_launched && !tree->leader_only && tree->leader > 0) {
		if (kill(-tree->leader, SIGSTOP) < 0)
			return -errno;
		stopped->group = tree->leader;
		error = 0;
	}
	for (int i = 0; i < tree->process_count; i++) {
		pid_t pid = tree->processes[i];
		int pidfd;

		if (stopped->group && (pid == stopped->group || getpgid(pid) == stopped->group))
			continue;
		pidfd = proc_pidfd(pid);
		if (pidfd < 0)
			continue;
		stopped->pidfds[stopped->count++] = pidfd;
		if (error < 0)
			error = proc_signal(pidfd, SIGSTOP);
		else
			proc_signal(pidfd, SIGSTOP);
	}
	if (error < 0)
		release(drive);
	return error;
}

const struct drive_ops drive_signal = {
	.traits = {DRIVE_HOLD, .has_own_timer = true},
	.participle = "held",
	.stops_by_signal = true,
	.state_size = sizeof(struct stopped),
	.hold = hold,
	.release = release,
};
