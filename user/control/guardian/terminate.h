/* Ending whole trees of processes. */
#pragma once

#include "control/guardian/held_record.h"

/* Signals and resumes a process and its descendants, but never the caller. */
void terminate_signal_tree(pid_t root, int signal);
/* Ends every descendant of the calling subreaper: politely at first, and within a second or so. The
 * callback follows the first signal. */
void terminate_descendants(const struct held_record *held, void (*interrupted)(void *context),
			   void *context);
