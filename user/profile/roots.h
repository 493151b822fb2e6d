/* Finds a file as a process sees it, which may be in a container, or gone. */
#pragma once

#include <stdbool.h>
#include <sys/stat.h>
#include <sys/types.h>

#define RELATIVES_MAX 8

/* A process, and then its ancestors, which may outlive it in the same container. The rest is 0. */
struct relatives {
	pid_t pids[RELATIVES_MAX];
};

typedef bool file_test(const void *context, int fd, const struct stat *status);

/*
 * Looks under the root of each, and then under lockstep's own, for a plain file that passes the
 * test, if there is one. Returns a descriptor of O_PATH, or -1.
 */
int roots_find(const struct relatives *relatives, const char *path, file_test *test,
	       const void *context, struct stat *status);
/* Takes over such a descriptor, and returns one that can be read, or -1. */
int roots_open(int fd);
