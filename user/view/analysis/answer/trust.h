/* Whether the numbers of a side, or of several trials, can be trusted. */
#pragma once

#include "view/analysis/model.h"

/*
 * A new reference: {ok, tolerance_s, text, doubts}. The text is one sentence, and has the first
 * doubts.
 */
json_t *trust_of_sides(const struct analysis *analysis, const size_t *sides, size_t count);
