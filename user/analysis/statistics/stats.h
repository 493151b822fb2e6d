/*
 * A column's statistics over some time. A row at the edge of that time counts by the share of its
 * window that lies inside, unless the column was read at that edge too.
 */
#pragma once

#include "dataset/series.h"

/* What is not known is NAN. */
struct stats {
	double seconds; /* that samples cover */
	double mean;    /* over those; for a count, per row */
	double level;   /* the same, but for a count, per second; and for a peak, the greatest */
	double total;   /* of a count, or of a rate over time */
	double joules;  /* of a power, or of an energy */
	/* Of the rows that lie mostly inside; of all that reach in, if the mean is beyond those. */
	double min, max;
	bool is_partial; /* some of the time has no sample, so the totals lack something */
	/* The time is too short for the source, so the figures are largely of what lay around it.
	 */
	bool is_blend;
	double foreign; /* about that share of a blend is */
};

/* `rows` may be NULL, and gets the values that `min` and `max` are of. */
struct stats stats_over(const struct series *series, const struct extent *extent,
			struct numbers *rows);
/* A program's greatest memory in that time, or else its total; never NAN. */
double stats_use_over(const struct series *series, const struct extent *extent);
/* The unit of a column's total, for the caller to free. */
char *stats_total_unit(const struct column *column);
