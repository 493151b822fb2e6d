/* What `trials` shares with `compare`. */
#pragma once

#include "analysis/analysis.h"

#define FAIL_ABOVE_HELP                                                                          \
	"exit with 0 only if a larger loss is ruled out; with 3 if one is shown, and with 4 if " \
	"the runs can't tell. Repeat it to give a goal its own"

/* Once the options are read: prints the comparison, and returns the exit status of `compare`. */
int compare_sources(struct analysis *analysis, const struct strings *sources, bool as_json);
