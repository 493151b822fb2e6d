/* Cgroups that can be frozen: version 2, or version 1's freezer where there is no version 2. */
#pragma once

#include <stdbool.h>
#include <sys/types.h>

/* The directory of a process's cgroup, for the caller to free; NULL if no freezer is mounted. */
char *cgroup_of(pid_t pid, int *version);
int cgroup_enter(const char *path, pid_t pid);
/* Opens the file that freezes a cgroup, and tells its version. Returns a descriptor. */
int cgroup_open_freezer(const char *path, int *version);
int cgroup_freeze(int freezer, int version, bool frozen);
/* Thaws a cgroup if it exists. */
void cgroup_thaw(const char *path);
/* Calls `visit` with each process in a cgroup. */
void cgroup_for_each(const char *path, void (*visit)(void *context, pid_t pid), void *context);
/* Moves what is in a cgroup to its parent, and removes it. One that is not there is no error. */
int cgroup_dissolve(const char *path);
/* Whether systemd owns a cgroup and has not delegated it. */
bool cgroup_is_systemds(const char *path);
