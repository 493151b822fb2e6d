/* A column over a group's trials: its median at each moment, between its least and its greatest. */
#pragma once

#include "view/analysis/groups/groups.h"

/*
 * Each has a number for every sample of the series' collector, in the series' unit. It is NAN
 * where fewer than half of the trials have a value.
 */
struct band {
	double *low, *median, *high;
	size_t count;
};

/* `series` is of `run`, in the middle trial. Trials are lined up at their workloads' starts. */
struct band band_of_series(const struct analysis *analysis, const struct trial_group *group,
			   const struct analysis_run *run, const struct series *series);
void band_free(struct band *band);
