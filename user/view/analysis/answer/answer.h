/* The summary of a side, as JSON, which the terminal and the page both show. */
#pragma once

#include "view/analysis/goal.h"

/* A new reference; docs/summary.md has the keys. With no goal, a captured benchmark's is taken. */
json_t *answer_of_side(struct analysis *analysis, size_t side, struct goal goal);
/* Logs why, and fails, unless some run has rows or a result under the goal's name. */
int answer_check_goal(const struct analysis *analysis, struct goal goal);
