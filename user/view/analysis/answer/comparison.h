/* Is the other group of runs better than the base? Each run counts as one value. */
#pragma once

#include "view/analysis/goal.h"

enum group {
	GROUP_BASE,
	GROUP_OTHER,
	GROUPS,
};

struct comparison;

/* The names and the goal's text are lent. With no goal, it is min:wall_s. */
struct comparison *comparison_new(const char *base, const char *other, struct goal goal);
void comparison_free(struct comparison *comparison);
/* Takes a side as one trial. Returns false for one that failed, which is only listed. */
bool comparison_add(struct comparison *comparison, enum group group,
		    const struct analysis *analysis, size_t side);
/* Why a run counts as no trial, for the caller to free; NULL for a sound one. */
char *run_why_it_failed(const struct analysis_run *run);
/* Lists a run that could not be read. */
void comparison_leave_out(struct comparison *comparison, enum group group, const char *run,
			  const char *why);
/* Logs why, and fails, unless both groups have a trial with the goal. */
int comparison_check(const struct comparison *comparison);
/*
 * A new reference; docs/summary.md has the keys. `goal` is null where that check fails. No trial
 * may be added afterwards.
 */
json_t *comparison_json(struct comparison *comparison);
