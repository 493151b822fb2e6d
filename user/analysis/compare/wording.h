/* A comparison's outcome in words. */
#pragma once

#include "analysis/compare/comparison.h"

/* The cases' short names. The caller frees the array; its texts last as long as the dataset. */
const char **wording_labels(struct dataset *dataset, const struct counted_cases *cases);
/* Sets the goals' texts and the notes, from the rest. */
void wording_add(struct dataset *dataset, struct comparison *comparison);
/* "+1.0% to +3.0%", or a difference's in its unit; "" if there is none. The caller frees it. */
char *wording_interval(const struct shift *shift, struct interval interval, const char *unit);
/* "postgres (server) waiting for the disk in fdatasync". The caller frees it. */
char *wording_cause(const struct cause *cause);
