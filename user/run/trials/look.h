/*
 * Judges the trials so far, as compare would. A child process does it, so that the process which
 * forks the trials stays small.
 */
#pragma once

#include "analysis/compare/comparison.h"
#include "analysis/compare/looks.h"
#include "run/trials/process.h"

struct look {
	enum progress progress;
	/* By round: a trial lost time to other processes, and the verdict can't leave that out. */
	bool is_disturbed[LOOK_ROUNDS_MOST + 1];
};

/* Fails, and logs why, if the goals can't be judged. */
int look_take(struct trial_runner *runner, const char *directory, double alpha, struct look *look);
