#include <errno.h>
#include <string.h>
#include <sys/stat.h>

#include "base/cgroup.h"
#include "base/log.h"
#include "base/memory.h"
#include "control/drive/hold.h"

char *freezer_path(pid_t pid, const char *name)
{
	int version;
	AUTO_FREE char *parent = cgroup_of(pid, &version);

	if (!parent)
		log_line("--hold freezer needs cgroups, and none are mounted; use --hold signal");
	else if (access(parent, W_OK) < 0)
		log_line("--hold freezer can't create a cgroup in %s: %s; %s --hold signal", parent,
			 strerror(errno), geteuid() == 0 ? "use" : "run as root with sudo, or use");
	else
		return xasprintf("%s/lockstep-%d-%s", parent, getpid(), name);
	return NULL;
}

int freezer_create(struct freezer *freezer, const char *path)
{
	freezer->fd = mkdir(path, 0755) < 0 ? -errno : cgroup_open_freezer(path, &freezer->version);
	if (freezer->fd < 0)
		return log_fail(freezer->fd, "can't create the cgroup %s: %s; use --hold signal",
				path, strerror(-freezer->fd));
	return 0;
}

int freezer_adopt(const char *path, struct process_tree *tree)
{
	AUTO_FREE char *home = xstrndup(path, (size_t)(strrchr(path, '/') - path));

	process_tree_scan(tree, NULL, NULL);
	for (int i = 0; i < tree->process_count; i++) {
		int version;
		AUTO_FREE char *current = cgroup_of(tree->processes[i], &version);
		int error = current && strcmp(current, home) == 0
				    ? cgroup_enter(path, tree->processes[i])
				    : 0;

		if (error < 0 && i == 0)
			return log_fail(error,
					"can't move process %d into %s: %s; use --hold signal",
					tree->leader, path, strerror(-error));
	}
	return 0;
}

int freezer_set(const struct freezer *freezer, bool frozen)
{
	return cgroup_freeze(freezer->fd, freezer->version, frozen);
}
