/* The rows in which the goal was much worse than usual, and what else changed in just those. */
#pragma once

#include "view/analysis/goal.h"

/* Adds a finding for each phase with dips to a JSON array. */
void dips_find(const struct analysis *analysis, const struct analysis_run *run, struct goal goal,
	       json_t *findings);
