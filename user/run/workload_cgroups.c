#include "run/workload_cgroups.h"

#include <errno.h>
#include <sched.h>
#include <string.h>
#include <sys/stat.h>

#include "base/cgroup.h"
#include "base/file.h"
#include "base/log.h"
#include "base/memory.h"
#include "base/number.h"
#include "base/text.h"
#include "run/workload_scope.h"

#define SCHEDULING "it would be scheduled differently there"
#define HIDDEN_LIMIT "programs that size themselves by its limits would not find them from below"

/* A cgroup must get no child if one of these files holds anything but `harmless`. */
static const struct obstacle {
	const char *file;
	const char *harmless; /* how its text begins; NULL if it must be empty */
	const char *reason;
} obstacles[] = {
	{"cpu.max", "max", HIDDEN_LIMIT},
	{"memory.max", "max", HIDDEN_LIMIT},
	{"memory.high", "max", HIDDEN_LIMIT},
	{"cpu.shares", NULL, SCHEDULING},
	{"cpuset.mem_exclusive", NULL, "it would lose its CPU list there"},
	{"memory.use_hierarchy", "1", "it would escape the memory limit there"},
	{"blkio.throttle.read_bps_device", NULL, "it would escape the I/O limit there"},
	{"blkio.throttle.write_bps_device", NULL, "it would escape the I/O limit there"},
	{"blkio.throttle.read_iops_device", NULL, "it would escape the I/O limit there"},
	{"blkio.throttle.write_iops_device", NULL, "it would escape the I/O limit there"},
};

/* Version 1 applies these from above, but programs look for them in their own cgroup. */
static const char *const copied_limits[] = {"memory.limit_in_bytes", "memory.memsw.limit_in_bytes",
					    "memory.soft_limit_in_bytes"};

static const char *find_lack_of_rights(const char *home)
{
	AUTO_FREE char *members = xasprintf("%s/cgroup.procs", home);

	if (access(home, W_OK) == 0 && access(members, W_OK) == 0)
		return NULL;
	return geteuid() == 0 ? "that is read-only" : "that needs root";
}

static const char *find_obstacle(const char *home)
{
	if (find_lack_of_rights(home))
		return find_lack_of_rights(home);
	for (const struct obstacle *each = obstacles; each < obstacles + COUNT_OF(obstacles);
	     each++) {
		AUTO_FREE char *path = xasprintf("%s/%s", home, each->file);
		char text[64];

		if (file_read_small(path, text, sizeof(text)) > 0 &&
		    !(each->harmless && text_starts_with(text, each->harmless)))
			return each->reason;
	}
	/* A child would compete for the CPUs as one task, and may be refused real-time priority. */
	return cgroup_lists(home, "cgroup.subtree_control", "cpu") ? SCHEDULING : NULL;
}

static void go_without(const char *home, const char *reason)
{
	log_line("the workload gets no cgroup of its own in %s: %s; columns named enclosing count "
		 "all that runs there",
		 home, reason);
}

static void choose_children(struct strings *directories, bool is_brief)
{
	static const char *const controllers[] = {NULL, "cpuacct", "memory", "blkio"};
	bool is_told = false;

	for (size_t i = 0; i < COUNT_OF(controllers); i++) {
		bool is_needless = directories->count > 0 && controllers[i] &&
				   strcmp(controllers[i], "cpuacct") == 0;
		/* Version 2 counts CPU time with no controller. */
		AUTO_FREE char *home = is_needless ? NULL : cgroup_in(getpid(), controllers[i]);
		AUTO_FREE char *own = home ? cgroup_for_workload(home) : NULL;
		const char *obstacle = home ? find_obstacle(home) : NULL;

		if (obstacle && !(is_brief && is_told))
			go_without(home, obstacle);
		is_told |= obstacle != NULL;
		if (!obstacle && own && strings_find(directories, own) < 0)
			strings_add(directories, own);
	}
}

/* systemd keeps version 1's hierarchies in step, and would take the workload out of a child. */
static const char *find_scope_obstacle(const char *home)
{
	AUTO_FREE char *old = cgroup_in(getpid(), "name=systemd");

	if (old)
		return "systemd has not delegated it, so start lockstep with systemd-run --scope "
		       "-p 'Delegate=memory blkio'";
	if (!cgroup_is_unit(home))
		return "systemd has not delegated it, and it is no unit";
	return find_lack_of_rights(home);
}

int workload_cgroups_choose(struct held_record *held, bool is_brief)
{
	AUTO_FREE char *home = cgroup_in(getpid(), NULL) ?: cgroup_in(getpid(), "name=systemd");
	AUTO_BUFFER struct buffer why = {0};
	AUTO_FREE char *scope = NULL;
	const char *obstacle;
	int keeper;

	if (!home || !cgroup_is_systemds(home)) {
		choose_children(&held->cgroups, is_brief);
		return -1;
	}
	obstacle = find_scope_obstacle(home);
	keeper = obstacle ? -1 : workload_scope_open(home, &why);
	if (keeper < 0) {
		go_without(home, obstacle ?: why.data);
		return -1;
	}
	scope = cgroup_scope_beside(home);
	strings_adopt(&held->cgroups, cgroup_for_workload(scope));
	held->cgroup_home = xstrdup(home);
	return keeper;
}

static char *home_of(const char *directory)
{
	return xstrndup(directory, (size_t)(strrchr(directory, '/') - directory));
}

static void give_up(const char *directory, int error)
{
	AUTO_FREE char *home = home_of(directory);

	rmdir(directory);
	go_without(home, strerror(-error));
}

static int create(const char *directory)
{
	AUTO_FREE char *home = home_of(directory);

	if (mkdir(directory, 0755) < 0)
		return -errno;
	for (size_t i = 0; i < COUNT_OF(copied_limits); i++) {
		AUTO_FREE char *from = xasprintf("%s/%s", home, copied_limits[i]);
		AUTO_FREE char *to = xasprintf("%s/%s", directory, copied_limits[i]);
		char limit[64];

		if (file_read_small(from, limit, sizeof(limit)) > 0)
			file_write_small(to, limit);
	}
	return 0;
}

int workload_cgroups_create(const struct strings *directories, struct strings *created)
{
	for (size_t i = 0; i < directories->count; i++) {
		int error = create(directories->items[i]);

		/* What the trial before left running may have kept it from being removed. */
		if (error == -EEXIST && cgroup_dissolve(directories->items[i]) < 0)
			return log_fail(error,
					"%s is still in use, and would count in this run; end what "
					"runs there",
					directories->items[i]);
		if (error == -EEXIST)
			error = create(directories->items[i]);
		if (error < 0)
			give_up(directories->items[i], error);
		else
			strings_add(created, directories->items[i]);
	}
	return 0;
}

void workload_cgroups_enter(const struct strings *created, const struct started *process,
			    pid_t maker)
{
	cpu_set_t before, after;

	for (size_t i = 0; i < created->count; i++) {
		int error = process->entered & 1U << i
				    ? 0
				    : cgroup_enter(created->items[i], process->pid);

		if (error < 0)
			give_up(created->items[i], error);
	}
	/* Under the cpuset controller, older kernels give a process that moves all the CPUs. */
	if (sched_getaffinity(maker, sizeof(before), &before) == 0 &&
	    sched_getaffinity(process->pid, sizeof(after), &after) == 0 &&
	    !CPU_EQUAL(&before, &after))
		sched_setaffinity(process->pid, sizeof(before), &before);
}
