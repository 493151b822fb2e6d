/* The CPU time of each function, from the sampled stacks. */
#pragma once

#include "dataset/stacks.h"

struct function_time {
	const char *name, *program;
	enum owner owner;
	double self_s;  /* in its own code */
	double total_s; /* with what it called */
};

/* The greatest `self_s` comes first. They last as long as the dataset. */
struct function_times {
	ARRAY_MEMBERS(struct function_time);
	double seconds; /* of all */
};

struct hot_functions {
	struct stack_totals totals;
	struct function_times all;
	/* Of the threads that had the critical path. A program's add up to its running there. */
	struct function_times on_path;
	struct function_times *phases; /* one for each of the dataset's, if they were asked for */
};

/* Of all the trial's hosts together. */
struct hot_functions functions_find(struct dataset *dataset, const struct trial *trial,
				    bool wants_phases);
bool trial_has_stacks(const struct trial *trial);
/* Adds a name for people. A long one loses its middle. */
void function_describe(const char *name, struct buffer *out);
