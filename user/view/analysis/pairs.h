/* Columns that move together, and don't count the same thing. */
#pragma once

#include "view/analysis/model.h"

/*
 * A new reference: [id, id, r, rows, leads] for each pair of series, the closest first. A pair
 * leads if no closer one is about the same two things.
 */
json_t *pairs_of_side(struct analysis *analysis, size_t side);
