/* What the processes used, summed by name. */
#pragma once

#include "view/analysis/stats.h"

/* Leads the name under which the I/O of a program's unseen children is listed. */
#define UNSEEN_CHILDREN "children of "

/* Whether a column is of one process. It needs its collector, instance and name. */
bool programs_is_of_process(const struct series *series);
/* Whether the sums are made from such a column. */
bool programs_needs(const struct series *series);
/* Fills in the run's `programs`. */
void programs_find(struct analysis *analysis, struct analysis_run *run);
/* CPU seconds, the most bytes of memory at once, or bytes read or written. */
double program_use(const struct analysis_run *run, const struct program *program,
		   enum resource resource, const struct extent *extent);
/* The same from one of its series, for many extents. */
double program_use_of(const struct opened *opened, const struct extent *extent);
