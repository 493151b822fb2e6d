/* Finding, entering, freezing and removing cgroups, of either version. */
#pragma once

#include <stdbool.h>
#include <sys/types.h>

/*
 * The directory of a process's cgroup under a controller of version 1, or in version 2 for NULL.
 * NULL if that is not mounted. The caller frees this and the next four.
 */
char *cgroup_in(pid_t pid, const char *controller);
/* The same for a name as /proc/PID/cgroup has it. The directory need not exist. */
char *cgroup_named(const char *name, const char *controller);
/* Where this process would put its workload, below `home`. */
char *cgroup_for_workload(const char *home);
/* Where systemd would put the scope that this process asks for, from its unit's cgroup. */
char *cgroup_scope_beside(const char *home);
/* A process's cgroup that can be frozen: version 2's, or else version 1's freezer; or NULL. */
char *cgroup_of(pid_t pid, int *version);
/* Whether cgroup.controllers, or a file like it, has a controller. */
bool cgroup_lists(const char *path, const char *file, const char *controller);
int cgroup_enter(const char *path, pid_t pid);
/* Moves only the calling thread, which takes no global lock. That fails in version 2. */
int cgroup_enter_alone(const char *path);
/* Returns a descriptor of its directory if it is of version 2, or else -1. */
int cgroup_open_unified(const char *path);
/* Opens the file that freezes a cgroup, and tells its version. Returns a descriptor. */
int cgroup_open_freezer(const char *path, int *version);
int cgroup_freeze(int freezer, int version, bool frozen);
/* Thaws a cgroup if it exists. */
void cgroup_thaw(const char *path);
/* Calls `visit` with each process in a cgroup. */
void cgroup_for_each(const char *path, void (*visit)(void *context, pid_t pid), void *context);
/* Moves what is in a cgroup to its parent, and removes it. One that is not there is no error. */
int cgroup_dissolve(const char *path);
/* The same, into another cgroup. */
int cgroup_dissolve_into(const char *path, const char *home);
/* Whether a cgroup has the name of a unit of systemd's that holds processes. */
bool cgroup_is_unit(const char *path);
/* Whether systemd owns a cgroup and has not delegated it. */
bool cgroup_is_systemds(const char *path);
