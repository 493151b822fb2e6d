/* Starting a process without copying the caller's memory, as posix_spawn() does. */
#pragma once

#include <stddef.h>
#include <sys/types.h>

/*
 * Runs `work` in a new child of the caller's parent, on that stack. The two share their memory and
 * errno until it execs or exits, and it must not return. `cgroup` is the directory of version 2 in
 * which it is born, or -1. Returns the pid or a negative errno.
 */
pid_t clone_sibling(void (*work)(void), void *stack, size_t size, int cgroup);
