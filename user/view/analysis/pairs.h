/* Which columns move together: Pearson's r over the barriers at which both have a value. */
#pragma once

#include "view/analysis/model.h"

/*
 * A new reference: [id, id, r, rows] for each column's closest partners in other collectors of its
 * side, closest first. Adds a note if there were too many columns to try every pair.
 */
json_t *analysis_pairs(struct analysis *analysis);
