/* A column's statistics, over all its rows and over those of each phase. */
#pragma once

#include "view/analysis/model.h"

/* How many watts one of its units is, or joules for a count; 0 if it is no measure of power. */
double report_watts(const struct report_series *series);
/* A new reference: an object with the key "all", and the place of each phase that has values. */
json_t *report_stats(const struct report *report, const struct report_run *run,
		     const struct report_series *series);
