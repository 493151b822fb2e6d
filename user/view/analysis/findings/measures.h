/* Works out a run's measures, and checks the tools that give the same one against each other. */
#pragma once

#include "view/analysis/model.h"

/* Fills in the run's `measures` and `disagreements`. */
void measures_find(struct analysis *analysis, struct analysis_run *run);
/* NULL if the run has no such measure. */
const struct measured *measures_get(const struct analysis_run *run, const char *name);
