/*
 * A column's statistics over some time. A row at the edge of that time counts by the share of its
 * window that lies inside.
 */
#pragma once

#include "view/analysis/model.h"

/* A series, with its values in memory. */
struct opened {
	const struct analysis_run *run;
	const struct series *series;
	double *values, *windows_s;
};

/* What is not known is NAN. */
struct stats {
	double seconds; /* that samples cover */
	double mean;    /* over those; for a count, per row */
	double level;   /* the same, but for a count, per second */
	double total;   /* of a count, or of a rate over time */
	double joules;  /* of a power, or of an energy */
	double min,
		max; /* of the rows that lie mostly inside; of any that reach in, if none does */
	bool is_partial; /* some of the time has no sample, so the totals lack something */
};

struct opened series_open(const struct analysis_run *run, const struct series *series);
void series_close(struct opened *opened);
#define AUTO_OPENED __attribute__((cleanup(series_close)))

/* `rows` may be NULL, and gets the values that `min` and `max` are of. */
struct stats stats_over(const struct opened *opened, const struct extent *extent,
			struct numbers *rows);
/*
 * A value or NAN for each row of the run, for the caller to free. A count is per second, and a
 * sample stands in every row that it covers.
 */
double *series_by_row(const struct analysis_run *run, const struct series *series);
/* How many watts one of its units is, or joules for a count; 0 if it is no measure of power. */
double series_watts(const struct series *series);
/* The unit of its level and of its total, for the caller to free. */
char *series_level_unit(const struct series *series);
char *series_total_unit(const struct series *series);
/* By nearest rank. Reorders the numbers, of which there is at least one. */
double numbers_percentile(struct numbers *numbers, int percent);
