/* From sources to an analysis that is ready to be summed up, compared or drawn. */
#pragma once

#include "view/analysis/findings/rulebook.h"
#include "view/analysis/goal.h"

/* It must stand first in a command's settings. */
struct question {
	struct extract_selection selection;
	char *goal_text;
	struct strings rule_files;

	/* Set by question_read(). */
	struct goal goal;
	struct rulebook rules;
};

/* --goal and --rules. */
extern const struct option_spec question_options[];

/* Logs why it fails. Either way, question_free() follows. */
int question_read(struct question *question);
void question_free(struct question *question);
/*
 * Loads the runs, and works out their phases, programs and measures. Runs that overlap in time are
 * joined, unless `keeps_apart`. Logs why it fails.
 */
int question_analyse(struct question *question, char *const *sources, size_t count,
		     bool keeps_apart, struct analysis *analysis);
