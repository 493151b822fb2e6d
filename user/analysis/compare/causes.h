/* Splits a change in wall time, or in the time for each operation, by program, state and call. */
#pragma once

#include "analysis/compare/function_changes.h"

struct cause {
	struct path_share what;   /* its seconds are the other's less the base's */
	const char *base_program; /* whose place the program took; or NULL */
	struct interval interval;
	const struct function_change *function; /* that has most to do with it; or NULL */
};

/* The largest come first. They last as long as the dataset. */
struct causes {
	ARRAY_MEMBERS(struct cause);
	const struct figure *throughput; /* if they are for each of its operations; or NULL */
	/* The path was a timer, so they are the threads' time. Otherwise they add up to the whole.
	 */
	bool are_of_threads;
	struct cause whole;
	struct function_changes functions; /* on the same scale. They need no path */
	bool awaits_function; /* the first names none, but more samples might give it one */
};

struct cause_question {
	const struct counted_case *const *cases;
	const struct matched *matched;   /* the values of the throughput, or else the wall times */
	const struct figure *throughput; /* or NULL */
	bool is_corrected;
	double alpha;
};

/* There are none unless every trial that counts has a critical path. */
struct causes causes_find(struct dataset *dataset, const struct cause_question *question);
