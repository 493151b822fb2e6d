/*
 * The process that records all the trials, one after another, with one set of equipment. A second
 * process stays above it, and ends whatever is left if it dies.
 */
#pragma once

#include "run/trials/process.h"

/* Start from zero. */
struct worker {
	pid_t pid; /* of the one above, while that runs */
	int socket, signals;
};

/*
 * Starts the worker if need be. `service` is the keeper's pid, or 0. Returns the run's exit status,
 * and starts nothing once `ended_by` is set.
 */
int worker_run(struct worker *worker, struct trial_runner *runner,
	       const struct planned_trial *trial, const char *directory, pid_t service);
void worker_end(struct worker *worker, struct trial_runner *runner);
