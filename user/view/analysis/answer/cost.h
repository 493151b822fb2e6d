/* What a workload cost, by the kernel's own accounts. */
#pragma once

#include "view/analysis/model.h"

/* A new reference; a figure that is not known is null. NULL if the run had no workload. */
json_t *cost_of_run(const struct analysis_run *run);
/* The same for all the hosts of a side: the longest time, the largest process, and sums. */
json_t *cost_of_side(const struct analysis *analysis, size_t side);
