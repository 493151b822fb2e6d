/* Reads a run into the analysis. */
#pragma once

#include "view/analysis/model.h"

/* Of the numbers in a page, over all runs. Each takes about 2 bytes there. */
#define PAGE_VALUES_MAX 100000000

/*
 * A run with a workload may have no rows, and is then given one that is empty. Logs why it fails.
 */
int analysis_load(struct analysis *analysis, const char *where,
		  struct extract_selection *selection);
