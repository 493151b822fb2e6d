/* Sends a signal on which the tool samples. Without a handler for it, the tool would die. */
#include <errno.h>
#include <signal.h>
#include <string.h>

#include "base/clock.h"
#include "control/drive/drive.h"

/* A tool that uses sigwait() shows no handler. After this long, assume that it has started. */
#define HANDLER_PATIENCE_NS SECOND

struct kicked {
	pid_t catcher; /* 0 until a process is known to have a handler */
	int64_t launched_ns;
};

static void forget_catcher(struct drive *drive)
{
	*(struct kicked *)drive->state = (struct kicked){.launched_ns = clock_now_ns()};
}

static bool catches(pid_t pid, const struct kick *kick)
{
	struct proc_stat stat;

	if (kick->target && (proc_stat(pid, &stat) < 0 || strcmp(stat.name, kick->target) != 0))
		return false;
	return proc_catches(pid, kick->signal);
}

static void find_catcher(struct drive *drive)
{
	const struct process_tree *tree = drive->tree;
	struct kicked *kicked = drive->state;

	for (int i = 0; i < tree->process_count; i++)
		if (tree->processes[i] == kicked->catcher)
			return;
	kicked->catcher = 0;
	for (int i = 0; i < tree->process_count && !kicked->catcher; i++)
		if (catches(tree->processes[i], drive->kick))
			kicked->catcher = tree->processes[i];
	if (!kicked->catcher && drive->kick->is_users && !drive->kick->target &&
	    clock_now_ns() - kicked->launched_ns > HANDLER_PATIENCE_NS)
		kicked->catcher = tree->leader;
}

static int release(struct drive *drive)
{
	const struct kicked *kicked = drive->state;

	if (!kicked->catcher)
		return -ESRCH;
	return kill(kicked->catcher, drive->kick->signal) < 0 ? -errno : 0;
}

const struct drive_ops drive_kick = {
	.traits = {DRIVE_KICK},
	.participle = "kicked",
	.overrides_interval = true,
	.state_size = sizeof(struct kicked),
	.process_changed = forget_catcher,
	.prepare = find_catcher,
	.release = release,
};
