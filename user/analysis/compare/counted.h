/* Which trials of each case count, and their goals' values. It lasts as long as the dataset. */
#pragma once

#include "analysis/compare/disturbance.h"
#include "analysis/compare/figures.h"
#include "analysis/statistics/shift.h"

struct counted_case {
	const char *name;
	/* Those that did not fail, and lack no goal that another of them has. */
	ARRAY(const struct trial *) trials;
	ARRAY(struct left_out) left_out;
	double **goals;                   /* by goal and trial; NAN where the whole case lacks it */
	struct disturbance *disturbances; /* by trial */
	struct params params;
	double failed_share; /* of its benchmark's operations, as a mean of its runs */
};

struct counted_cases {
	ARRAY_MEMBERS(struct counted_case); /* beside the dataset's */
	struct figure *goals;               /* the same */
	struct correction correction;
};

/* The values of one figure that two cases are compared by. */
struct matched {
	struct samples samples;
	ARRAY(const struct trial *) trials[2]; /* beside the values */
};

struct counted_cases cases_count(struct dataset *dataset);
/*
 * Takes values by trial, which may be NAN. Within one experiment it pairs those of a round, and
 * drops any that has no partner.
 */
struct matched cases_match(const struct counted_case *const cases[2], double *const values[2]);
void matched_free(struct matched *matched);
