/* Who owns a process that was there before the workload, by what /proc says of it. */
#pragma once

#include <sys/types.h>

#include "event/tasks.h"

/* Each may be 0. */
struct owned {
	pid_t workload, pid; /* the command after --, and --pid */
	pid_t service;       /* the keeper of a --service, above all its processes */
};

enum owner owner_find(const struct owned *owned, pid_t pid);
/* The start of its arguments, masked, for the caller to free. NULL unless it is a service's. */
char *owner_service_arguments(const struct owned *owned, pid_t pid);
/* 0 if it has ended. */
int64_t owner_peak_bytes(pid_t pid);
