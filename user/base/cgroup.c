#include "base/cgroup.h"

#include <errno.h>
#include <fcntl.h>
#include <ftw.h>
#include <limits.h>
#include <linux/magic.h>
#include <string.h>
#include <sys/vfs.h>
#include <sys/xattr.h>

#include "base/clock.h"
#include "base/file.h"
#include "base/memory.h"
#include "base/mountinfo.h"
#include "base/text.h"

static bool lists(const char *list, const char *word)
{
	AUTO_FREE char *padded = xasprintf(",%s,", list);
	AUTO_FREE char *wanted = xasprintf(",%s,", word);

	return strstr(padded, wanted);
}

/* The process's path within the hierarchy. */
static char *membership(pid_t pid, const char *controller)
{
	AUTO_FREE char *name = xasprintf("/proc/%d/cgroup", pid);
	AUTO_FCLOSE FILE *lines = fopen(name, "re");
	char line[PATH_MAX + 256];

	while (lines && fgets(line, sizeof(line), lines)) {
		char *rest = line;
		const char *number = strsep(&rest, ":");
		const char *controllers = strsep(&rest, ":");

		if (rest &&
		    (controller ? lists(controllers, controller) : strcmp(number, "0") == 0))
			return xstrndup(rest, strcspn(rest, "\n"));
	}
	return NULL;
}

char *cgroup_named(const char *name, const char *controller)
{
	AUTO_FREE char *inside = xasprintf("%s%s", *name == '/' ? "" : "/", name);
	AUTO_MOUNTS struct mounts mounts = {0};

	mounts_list(&mounts);
	ARRAY_EACH (mount, mounts) {
		const char *below;

		if (strcmp(mount->type, controller ? "cgroup" : "cgroup2") != 0 ||
		    (controller && !lists(mount->options, controller)) ||
		    !text_starts_with(inside, mount->root))
			continue;
		below = inside + (strcmp(mount->root, "/") == 0 ? 0 : strlen(mount->root));
		if (!*below || *below == '/')
			return xasprintf("%s%s", mount->path, strcmp(below, "/") == 0 ? "" : below);
	}
	return NULL;
}

char *cgroup_in(pid_t pid, const char *controller)
{
	AUTO_FREE char *inside = membership(pid, controller);

	return inside ? cgroup_named(inside, controller) : NULL;
}

/* The name has a dot, so it can't clash with a collector's cgroup. */
char *cgroup_for_workload(const char *home)
{
	return xasprintf("%s/lockstep-%d-run.workload", home, getpid());
}

char *cgroup_scope_beside(const char *home)
{
	return xasprintf("%.*slockstep-%d.scope", (int)(basename(home) - home), home, getpid());
}

bool cgroup_lists(const char *path, const char *file, const char *controller)
{
	AUTO_FREE char *name = xasprintf("%s/%s", path, file);
	char text[256], *rest = text;

	if (file_read_small(name, text, sizeof(text)) <= 0)
		return false;
	for (const char *word; (word = strsep(&rest, " \n"));)
		if (strcmp(word, controller) == 0)
			return true;
	return false;
}

char *cgroup_of(pid_t pid, int *version)
{
	for (*version = 2; *version >= 1; --*version) {
		char *path = cgroup_in(pid, *version == 2 ? NULL : "freezer");

		if (path)
			return path;
	}
	return NULL;
}

int cgroup_enter(const char *path, pid_t pid)
{
	AUTO_FREE char *file = xasprintf("%s/cgroup.procs", path);
	AUTO_FREE char *number = xasprintf("%d", pid);

	return file_write_small(file, number);
}

int cgroup_enter_alone(const char *path)
{
	AUTO_FREE char *file = xasprintf("%s/tasks", path);

	return file_write_small(file, "0");
}

int cgroup_open_unified(const char *path)
{
	AUTO_CLOSE int fd = open(path, O_DIRECTORY | O_CLOEXEC);
	struct statfs system;

	return fd >= 0 && fstatfs(fd, &system) == 0 && system.f_type == CGROUP2_SUPER_MAGIC
		       ? take_fd(&fd)
		       : -1;
}

int cgroup_open_freezer(const char *path, int *version)
{
	for (*version = 2; *version >= 1; --*version) {
		AUTO_FREE char *file =
			xasprintf("%s/%s", path, *version == 2 ? "cgroup.freeze" : "freezer.state");
		int fd = open(file, O_WRONLY | O_CLOEXEC);

		if (fd >= 0 || errno != ENOENT)
			return fd < 0 ? -errno : fd;
	}
	return -ENOENT;
}

int cgroup_freeze(int freezer, int version, bool frozen)
{
	static const char *const words[2][2] = {{"THAWED", "FROZEN"}, {"0", "1"}};
	const char *word = words[version - 1][frozen];

	return pwrite(freezer, word, strlen(word), 0) < 0 ? -errno : 0;
}

void cgroup_thaw(const char *path)
{
	int version;
	AUTO_CLOSE int freezer = cgroup_open_freezer(path, &version);

	if (freezer >= 0)
		cgroup_freeze(freezer, version, false);
}

void cgroup_for_each(const char *path, void (*visit)(void *context, pid_t pid), void *context)
{
	AUTO_FREE char *file = xasprintf("%s/cgroup.procs", path);
	AUTO_FCLOSE FILE *lines = fopen(file, "re");
	char line[32];

	while (lines && fgets(line, sizeof(line), lines)) {
		pid_t pid = (pid_t)strtol(line, NULL, 10);

		/* One outside our pid namespace is listed as 0. */
		if (pid > 0)
			visit(context, pid);
	}
}

static void move_to(void *path, pid_t pid)
{
	cgroup_enter(path, pid);
}

static int remove_if_empty(const char *path, const struct stat *status, int type, struct FTW *at)
{
	(void)status, (void)at;
	if (type == FTW_DP)
		rmdir(path);
	return 0;
}

int cgroup_dissolve(const char *path)
{
	AUTO_FREE char *parent = xasprintf("%s/..", path);

	return cgroup_dissolve_into(path, parent);
}

int cgroup_dissolve_into(const char *path, const char *home)
{
	cgroup_thaw(path);
	/* A process that is exiting can't be moved, and keeps the cgroup busy for a moment. */
	for (int attempt = 0; attempt < 100; attempt++) {
		if (rmdir(path) == 0 || errno == ENOENT)
			return 0;
		if (errno != EBUSY)
			return -errno;
		cgroup_for_each(path, move_to, (void *)home);
		/* What ran in it may have made cgroups of its own. */
		if (attempt > 0)
			nftw(path, remove_if_empty, 8, FTW_DEPTH | FTW_PHYS | FTW_MOUNT);
		clock_sleep(attempt > 0 ? 5 * MS : 0);
	}
	return -EBUSY;
}

bool cgroup_is_unit(const char *path)
{
	return word_in(strrchr(basename(path), '.') ?: "",
		       " .scope .service .socket .mount .swap ");
}

bool cgroup_is_systemds(const char *path)
{
	AUTO_FREE char *above = xstrdup(path);
	AUTO_FREE char *init = xasprintf("%s/init.scope", path);

	if (access("/run/systemd/system", F_OK) < 0)
		return false;
	for (char *slash; (slash = strrchr(above, '/')); *slash = '\0')
		if (cgroup_is_unit(above))
			return getxattr(above, "trusted.delegate", NULL, 0) < 0 &&
			       getxattr(above, "user.delegate", NULL, 0) < 0;
	/* The root is systemd's too. What others have made beside its slices is theirs. */
	return access(init, F_OK) == 0;
}
