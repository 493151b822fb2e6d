/* What a mean trial of a case cost. */
#pragma once

#include "analysis/summary/summary.h"

/*
 * The cost, the results, and each phase's duration, means, energy, path and programs are means over
 * the trials that have them; a program's memory is its greatest. The rest is the first trial's.
 */
struct summary summary_of_mean_trial(struct dataset *dataset, const struct rulebook *rules,
				     const struct trial *const *trials, size_t count);
