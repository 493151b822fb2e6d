/* The figure by which runs are judged. */
#pragma once

#include "view/analysis/model.h"

/* A zeroed struct is no goal. */
struct goal {
	const char *column; /* lent */
	bool is_max;
};

/* Reads [min:|max:]COLUMN. NULL gives no goal. */
struct goal goal_read(const char *text);
/* A captured benchmark's first rate, such as its throughput, if it has one. */
struct goal goal_of_benchmark(const struct analysis_run *run);
/* By its path, with or without the run's prefix. NULL if the run has no values of it. */
const struct series *run_find_series(const struct analysis_run *run, const char *path);

/* Start from {.goal}, offer every name, and end. */
struct goal_search {
	struct goal goal;
	bool is_found;
	char *nearest;
};

void goal_search_offer(struct goal_search *search, const char *name);
/* Fails unless the goal was among the names, and logs the one that was probably meant. */
int goal_search_end(struct goal_search *search);
