/*
 * Cgroups of the workload's own, for the preset that measures them. Each lies below the one that
 * the workload would be in, so its limits still apply. The guardian removes them.
 */
#pragma once

#include <stdbool.h>
#include <sys/types.h>

#include "base/strings.h"

/*
 * Adds the directories that are safe to create, and logs why any other is not: in one line if
 * `is_brief`.
 */
void workload_cgroups_choose(struct strings *directories, bool is_brief);
/* Creates them and moves a process in. Where that fails, it says so and leaves the process be. */
void workload_cgroups_enter(const struct strings *directories, pid_t pid);
