/* Ending whole trees of processes. */
#pragma once

#include "hold/holdings.h"

/* Signals and resumes a process and its descendants, but never the caller. */
void ending_signal_tree(pid_t root, int signal);
/* Ends every descendant of the calling subreaper: politely at first, and within a second or so. */
void ending_sweep_descendants(const struct holdings *holdings);
