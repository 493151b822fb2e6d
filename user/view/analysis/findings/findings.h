/* Applies the rules to each phase of a run. */
#pragma once

#include "view/analysis/goal.h"

/* A row speaks for a phase only if this much of it lies inside. */
#define FINDING_ROW_SHARE 0.8

/* Adds the run's findings to a JSON array. A name that a user's rule lacks gets a note. */
void findings_find(struct analysis *analysis, const struct analysis_run *run, struct goal goal,
		   json_t *findings);
