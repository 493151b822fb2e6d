/* --margin and --fail-above: how large a change of each goal matters. */
#pragma once

#include "analysis/compare/verdict.h"
#include "dataset/dataset.h"

/* As the user wrote them. A zeroed struct has the default margin, and no gate. */
struct criteria {
	char *margin;
	struct strings thresholds;
};

/* These log why they fail, which is a usage error. The second needs the first to have passed. */
int criteria_check(const struct criteria *criteria);
int criteria_check_goals(const struct criteria *criteria, const struct dataset *dataset);
/* The chance of an error that the experiment's design leaves for its intervals. */
double criteria_alpha(const struct dataset *dataset);
/* Its alpha is that one, shared among all the pairs of the cases. */
struct standard criteria_standard(const struct criteria *criteria, const struct dataset *dataset,
				  const struct goal *goal);
