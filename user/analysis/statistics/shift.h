/*
 * How far one group of values lies from another: Yuen's test of trimmed means, on logarithms where
 * all the values are positive. Pairs are tested by their differences, as one sample.
 */
#pragma once

#include "dataset/store/values.h"

/* The share that is left out at each end, rounded down; Wilcox's default, as in R's WRS2. */
#define TRIM 0.2
/* The fewest values of which that leaves any out. */
#define TRIMMED_COUNT_LEAST 5

enum {
	BASE,
	OTHER,
};

struct samples {
	struct numbers of[2];
	bool is_paired; /* they are equally many, and those at one index belong together */
};

struct shift {
	bool is_paired;
	bool is_ratio; /* the estimate and its error are of the ratio's logarithm, not the
			  difference */
	size_t count;  /* of the smaller group */
	/* The means of the values that were kept, geometric for a ratio. NAN for an empty group. */
	double centres[2];
	double estimate;
	double error, freedom; /* NAN if the values are too few */
};

struct interval {
	double low, high;
};

/* Whether all are positive, so that they are compared by their ratio. */
bool samples_have_ratio(const struct samples *samples);
struct shift shift_estimate(const struct samples *samples, double trim);
/* The difference of the plain means: Student's or Welch's test. */
struct shift shift_of_means(const struct samples *samples);
/*
 * The mean difference of a part, over the values that trimming keeps of the whole, so that the
 * parts add up. For its error, each value that is cut counts as the nearest one that is kept.
 */
struct shift shift_of_part(const struct samples *whole, const struct samples *part);
/* The chance of an estimate so far from zero between equal groups; NAN if they are too few. */
double shift_p(const struct shift *shift);
/* The same, made large enough to hold far below 5%, as it must among many tests. */
double shift_cautious_p(const struct shift *shift);
/* As a share of the base: 0.3 is 30% more. It is infinite for a change from zero. */
double shift_share(const struct shift *shift);
/*
 * It misses the truth with the chance `alpha`. That of a ratio is in shares of the base, and that
 * of a difference in the values' unit. NAN if the values are too few.
 */
struct interval shift_interval(const struct shift *shift, double alpha);
/* The values of each group that find a change of this share four times in five; 0 if unknown. */
size_t shift_count_needed(const struct shift *shift, double share, double alpha);
