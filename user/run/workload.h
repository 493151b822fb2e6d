/* The command after --. Its process is made beforehand, and waits until it is started. */
#pragma once

#include "base/strings.h"
#include "base/user.h"
#include "run/meter.h"
#include "run/starter.h"

struct workload {
	pid_t pid; /* 0 if there is none, or it has been reaped */
	int pidfd; /* readable once it has ended */
	int socket;
	int stage_reports; /* see pipelines.h; or -1 */
	bool started;
	int status; /* as a shell gives it, once reaped */
	struct meter *meter;
	bool has_cost; /* once reaped */
	struct workload_cost cost;
};

#define WORKLOAD_NONE ((struct workload){.pidfd = -1, .socket = -1, .stage_reports = -1})

struct workload_setup {
	const struct strings *argv;
	const struct starter *starter;
	const struct strings *cgroups; /* to create for it */
	const char *run_path;
	const int *outputs;    /* its standard output and error, or -1 for lockstep's own */
	bool checks_pipelines; /* a failure before a | in its shell line gives its status */
};

/* Returns 0, or the status with which a shell would refuse it, having logged why. */
int workload_check(const struct strings *argv, const struct user *user);
int workload_prepare(struct workload *workload, const struct workload_setup *setup);
void workload_start(struct workload *workload, pid_t guardian);
void workload_signal(const struct workload *workload, int signal);
/* The same, to all its descendants too. */
void workload_signal_tree(const struct workload *workload, int signal);
/* Waits for it. One that has not been started ends without running. */
void workload_reap(struct workload *workload);
