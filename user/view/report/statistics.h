/*
 * Statistics as the page reads them: under "all", and under the index of each phase that has
 * values. Both functions return a new reference.
 */
#pragma once

#include "view/analysis/stats.h"

json_t *statistics_of_series(const struct analysis *analysis, const struct opened *opened);
/* {name, stats} for each sensor that is summed over hosts. The workload's time is under "work". */
json_t *statistics_of_sums(const struct analysis *analysis, size_t side);
