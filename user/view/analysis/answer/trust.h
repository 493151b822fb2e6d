/* Whether a side's numbers can be trusted. */
#pragma once

#include "view/analysis/model.h"

/* A new reference: {ok, text, doubts}. The text is one sentence, and has the first doubts. */
json_t *trust_of_side(const struct analysis *analysis, size_t side);
