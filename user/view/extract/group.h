/* A group is a run, or a directory of runs such as trials leaves for each case. */
#pragma once

#include "base/strings.h"

/* Adds its runs, with 2 before 10. Anything that is no directory of runs is added as it is. */
void group_list(const char *where, struct strings *runs);
