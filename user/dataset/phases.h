/* Which phases have statistics, and the time that each host spent in them. */
#pragma once

#include "dataset/dataset.h"

#define PHASES_MAX 200
/* In place of a phase's index. */
#define NO_PHASE (-1)
#define PHASE_WHOLE (-2)   /* all the rows */
#define PHASE_WORKING (-3) /* the workload's time; all the rows where there is none */

struct row_list {
	ARRAY_MEMBERS(size_t);
};

/* Once the trials are known. */
void phases_find(struct dataset *dataset);
/* Empty if the host never was in that phase. */
const struct extent *phase_extent(const struct host *host, int phase);
const char *phase_name(const struct dataset *dataset, const struct host *host, int phase);
/* Puts stretches in order. Spans of one name may overlap, and that time counts once. */
void extent_merge(struct extent *extent);
double extent_seconds(const struct extent *extent);
/* How much of that elapsed time lies in it. */
int64_t extent_overlap_ns(const struct extent *extent, int64_t begin_ns, int64_t end_ns);
/* The rows of whose period at least that share lies in one stretch. The caller frees `at`. */
struct row_list extent_rows(const struct host *host, const struct extent *extent,
			    double least_share);
/* The first row that is later than a time. */
size_t row_after(const struct host *host, int64_t elapsed_ns);
