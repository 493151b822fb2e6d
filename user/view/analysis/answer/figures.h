/* Reduces a side to one value for each figure in each phase. Runs are compared by these. */
#pragma once

#include "view/analysis/model.h"

enum figure_group {
	FIGURE_COST, /* the workload's cost and results, and each phase's time and energy */
	FIGURE_MEASURE,
	FIGURE_PROGRAM,
	FIGURE_COLUMN,
};

/* It is lent. */
struct figure {
	enum figure_group group;
	const char *phase; /* NULL for the workload's whole time */
	const char *column, *unit;
	const char *about; /* or NULL */
	double value;
	double least; /* the least difference that matters */
	bool more_is_better;
	bool is_zero_if_absent; /* a program that a run did not show used no CPU and did no I/O */
};

/* The cost and the results come first. A result has the name of the column that it sums up. */
void figures_of_side(const struct analysis *analysis, size_t side,
		     void (*take)(void *context, const struct figure *figure), void *context);
