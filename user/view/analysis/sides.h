/* Which runs are joined and which compared, and the phases that they share. */
#pragma once

#include "view/analysis/model.h"

/*
 * Runs that overlap in time become one side, unless `compare` makes each a side of its own. Fails,
 * and logs why, for runs that overlap and share no barriers.
 */
int report_find_sides(struct report *report, bool compare);
/* Finds the phases' parents, and chooses and orders those that the page shows. */
void report_choose_phases(struct report *report);
