/* What else changed between two cases, beside the goals. */
#pragma once

#include "analysis/compare/counted.h"
#include "analysis/compare/verdict.h"

/* One figure, in every trial. */
struct change {
	struct figure figure;
	struct shift shift;
	struct interval interval;
	double q; /* the p, adjusted for how many were tested */
	enum verdict verdict;
	bool is_notable;
	const char *repeats; /* the column whose change already tells this one, or NULL */
	struct texts echoes; /* the other columns that repeat this one */
};

/* The most telling come first. They last as long as the dataset. */
struct changes {
	ARRAY_MEMBERS(struct change);
	bool are_tested;   /* each case has at least two trials */
	bool hosts_differ; /* so their means are compared */
};

/* Of every figure that both cases have. */
struct changes changes_find(struct dataset *dataset, const struct counted_case *const cases[2]);
