/*
 * Cgroups of the workload's own, for the preset that measures them. Each lies below the one that
 * the workload would be in, so its limits still apply, or else in a scope of systemd's. The
 * guardian removes them.
 */
#pragma once

#include <stdbool.h>
#include <sys/types.h>

#include "control/guardian/held_record.h"
#include "run/starter.h"

/*
 * Records the directories that are safe to create, and logs why any other is not: in one line if
 * `is_brief`. Returns a descriptor that must stay open until the last sample, or -1.
 */
int workload_cgroups_choose(struct held_record *held, bool is_brief);
/*
 * Where one of these two fails, it says so, and the workload goes without that cgroup. It is an
 * error only if an earlier one is in the way.
 */
int workload_cgroups_create(const struct strings *directories, struct strings *created);
/* Moves the process into those that it is not in yet. It keeps the CPUs that `maker` has. */
void workload_cgroups_enter(const struct strings *created, const struct started *process,
			    pid_t maker);
