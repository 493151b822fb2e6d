/* Tests each function's own CPU time across the trials, with the false discovery rate controlled.
 */
#pragma once

#include "analysis/compare/counted.h"

struct function_change {
	const char *name, *program; /* the program is the other case's, where the two differ */
	enum owner owner;
	struct shift shift; /* in seconds */
	struct interval interval;
	double path_s; /* the part of the estimate that lies on the critical path */
	double q;
	bool has_changed;
};

/* The largest come first. They last as long as the dataset. */
struct function_changes {
	ARRAY_MEMBERS(struct function_change);
	bool has_stacks; /* every trial that counts has */
};

struct function_question {
	const struct matched *matched;
	/* What a trial's seconds are multiplied by. */
	double (*scale)(const void *context, int of, size_t index);
	/* The name in the other case of a program that only the base runs; or the same name. */
	const char *(*successor)(const void *context, const char *program, enum owner owner);
	const void *context;
};

struct function_changes function_changes_find(struct dataset *dataset,
					      const struct function_question *question);
