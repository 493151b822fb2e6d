/* Reduces a trial to one value for each figure in each phase. Trials are compared by these. */
#pragma once

#include "analysis/statistics/shift.h"
#include "dataset/dataset.h"

enum figure_group {
	FIGURE_COST, /* the workload's cost and results, and each phase's time and energy */
	FIGURE_MEASURE,
	FIGURE_PROGRAM,
	FIGURE_COLUMN,
};

/* The column and the unit are lent; the other texts last as long as the dataset. */
struct figure {
	enum figure_group group;
	const char *phase; /* NULL for the workload's whole time */
	const char *column, *unit;
	const char *about; /* or NULL */
	double value;
	double least; /* the least difference that matters */
	bool more_is_better;
	/* A program that a trial did not show used nothing, and a counter that it lacks stayed at
	 * 0. */
	bool is_zero_if_absent;
	const char *collector; /* that would have shown it; NULL for a program's */
	const char *subject;   /* figures with one subject tell the same thing; or NULL */
	bool is_joint;         /* of all the hosts together */
	bool is_result;        /* a benchmark printed it once, at its end */
	double foreign;        /* the share of a blend that is of other times; 0 if it is none */
};

/* The cost and the results come first. A result has the name of the column that it sums up. */
void figures_of_trial(struct dataset *dataset, const struct trial *trial,
		      void (*take)(void *context, const struct figure *figure), void *context);
bool figure_is_wall_time(const struct figure *figure);
/* Operations or bytes per second, of which more is better. */
bool figure_is_throughput(const struct figure *figure);
/* Whether it is a blend, and so much of one that this alone could have made the shift. */
bool figure_is_too_blended(const struct figure *figure, const struct shift *shift);
/* A copy of which every text lasts as long as the dataset. */
struct figure figure_keep(struct dataset *dataset, const struct figure *figure);
/* The value of a figure that the trial did not give: 0 if it would have shown any more, or NAN. */
double figures_if_absent(const struct dataset *dataset, const struct trial *trial,
			 const struct figure *figure);
/* It lasts as long as the dataset. Its value is NAN if the trial lacks the goal. */
struct figure figures_find_goal(struct dataset *dataset, const struct trial *trial,
				const struct goal *goal);
/* Its value of the first goal, or NAN. */
double figures_goal_of(struct dataset *dataset, const struct trial *trial);
/* Logs why, and fails, unless some trial has rows or a result under the goal's name. */
int figures_check_goal(struct dataset *dataset, const struct goal *goal);
