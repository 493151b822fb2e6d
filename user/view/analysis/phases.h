/* Which phases have statistics, and the time that each run spent in them. */
#pragma once

#include "view/analysis/model.h"

/* In place of a phase's index. */
#define PHASE_WHOLE (-2)   /* all the rows */
#define PHASE_WORKING (-3) /* the workload's time; all the rows where there is none */

struct row_list {
	ARRAY_MEMBERS(size_t);
};

/* Once the sides are known. */
void analysis_find_phases(struct analysis *analysis);
/* Empty if the run never was in that phase. */
const struct extent *phase_extent(const struct analysis_run *run, int phase);
const char *phase_name(const struct analysis *analysis, const struct analysis_run *run, int phase);
double extent_seconds(const struct extent *extent);
/* The rows of whose period at least that share lies in one stretch. The caller frees `at`. */
struct row_list extent_rows(const struct analysis_run *run, const struct extent *extent,
			    double least_share);
/* The index of the first of a collector's samples that is later than a time. */
size_t sample_after(const struct analysis_run *run, const struct analysis_collector *collector,
		    int64_t elapsed_ns);
/* The length of a sample's window, or else the time between two samples. */
double sample_seconds(const struct analysis_run *run, const struct analysis_collector *collector,
		      size_t sample);
