/* Which runs are joined and which compared. */
#pragma once

#include "view/analysis/model.h"

/*
 * Runs that overlap in time become one side, unless `compare` makes each a side of its own. Fails,
 * and logs why, for runs that overlap and share no barriers.
 */
int analysis_find_sides(struct analysis *analysis, bool compare);
