/* The counters of a cgroup, and where each version of cgroups keeps them. */
#pragma once

#include "preset/figures.h"

struct cgroup_file {
	const char *name; /* NULL if this version has none */
	const char *key;  /* NULL if the file is one number */
	double steps;     /* of the kernel's, in one unit */
};

/* A limit applies to all below it, but only its own cgroup counts what it does. */
enum cgroup_limit {
	OF_NO_LIMIT,
	OF_CPU_LIMIT,
	OF_MEMORY_LIMIT,
};

struct cgroup_counter {
	struct figure figure;
	struct cgroup_file v2;
	const char *controller; /* in version 1 */
	struct cgroup_file v1;
	enum cgroup_limit limit; /* it is read from the cgroup that has this limit */
};

/* The first is the CPU time. The last is zeroed. */
extern const struct cgroup_counter cgroup_counters[];

/* From the file's text. NAN if it is not there. */
double cgroup_file_value(const struct cgroup_file *file, const char *text);
