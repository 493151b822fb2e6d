/* Holds a collector by freezing a cgroup of its own, which sends it no signal. */
#include <errno.h>
#include <string.h>
#include <sys/stat.h>

#include "base/cgroup.h"
#include "base/log.h"
#include "base/memory.h"
#include "control/drive/drive.h"

struct freezer {
	int fd;
	int version;
};

/*
 * Chooses a child of the collector's usual cgroup, so that its limits and accounting still apply.
 */
static int choose_cgroup(struct drive *drive)
{
	struct freezer *freezer = drive->state;
	struct held_collector *held = drive->held;
	AUTO_FREE char *parent =
		cgroup_of(held->attached ? held->process.pid : getpid(), &freezer->version);

	freezer->fd = -1;
	if (!parent)
		return log_fail(
			-EPERM,
			"--hold freezer needs cgroups, and none are mounted; use --hold signal");
	if (access(parent, W_OK) < 0)
		return log_fail(-EPERM,
				"--hold freezer can't create a cgroup in %s: %s; %s --hold signal",
				parent, strerror(errno),
				geteuid() == 0 ? "use" : "run as root with sudo, or use");
	held->cgroup = xasprintf("%s/lockstep-%d-%s", parent, getpid(), drive->name);
	return 0;
}

/* Moves a running tree into the cgroup, except for processes that are in some other cgroup. */
static int adopt(const char *path, pid_t leader)
{
	AUTO_FREE char *home = xstrndup(path, (size_t)(strrchr(path, '/') - path));
	struct process_tree tree = {.leader = leader};

	process_tree_scan(&tree, NULL, NULL);
	for (int i = 0; i < tree.process_count; i++) {
		int version;
		AUTO_FREE char *current = cgroup_of(tree.processes[i], &version);
		int error = current && strcmp(current, home) == 0
				    ? cgroup_enter(path, tree.processes[i])
				    : 0;

		if (error < 0 && i == 0)
			return log_fail(error,
					"can't move process %d into %s: %s; use --hold signal",
					leader, path, strerror(-error));
	}
	return 0;
}

static int create_cgroup(struct drive *drive)
{
	struct freezer *freezer = drive->state;
	const char *path = drive->held->cgroup;

	freezer->fd = mkdir(path, 0755) < 0 ? -errno : cgroup_open_freezer(path, &freezer->version);
	if (freezer->fd < 0)
		return log_fail(freezer->fd, "can't create the cgroup %s: %s; use --hold signal",
				path, strerror(-freezer->fd));
	return drive->held->attached ? adopt(path, drive->held->process.pid) : 0;
}

static void close_freezer(struct drive *drive)
{
	close_fd(&((struct freezer *)drive->state)->fd);
}

static int hold(struct drive *drive)
{
	const struct freezer *freezer = drive->state;

	return cgroup_freeze(freezer->fd, freezer->version, true);
}

static int release(struct drive *drive)
{
	const struct freezer *freezer = drive->state;

	return cgroup_freeze(freezer->fd, freezer->version, false);
}

const struct drive_ops drive_freezer = {
	.traits = {DRIVE_HOLD, .has_own_timer = true},
	.participle = "held",
	.state_size = sizeof(struct freezer),
	.open = choose_cgroup,
	.create = create_cgroup,
	.close = close_freezer,
	.hold = hold,
	.release = release,
};
