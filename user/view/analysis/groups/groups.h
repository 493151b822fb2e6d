/*
 * A report's sources, sorted into the groups that it compares. A group has one or more trials,
 * and a trial is a side: one run, or several hosts' runs joined.
 */
#pragma once

#include "view/analysis/answer/question.h"

struct group_trial {
	size_t side;
	const struct analysis_run *first;
	double goal; /* its value of the goal, or NAN */
};

struct trial_group {
	char *name;
	/* Those that did not fail; or all, if all did. */
	ARRAY(struct group_trial) trials;
	size_t middle;    /* the side of the trial whose goal is the median */
	json_t *left_out; /* of {run, why} */
};

struct groups {
	ARRAY_MEMBERS(struct trial_group);
	struct goal goal; /* the question's, or else a captured benchmark's, or else min:wall_s */
};

/*
 * Each source is a run or a directory of runs. The sides from one directory are a group; but if
 * that is the only source, `keeps_apart` makes each a group of its own. Logs why it fails.
 */
int groups_load(struct groups *groups, struct question *question, const struct strings *sources,
		bool keeps_apart, struct analysis *analysis);
void groups_free(struct groups *groups);
