/* Tells how far the trials are: by a bar on a terminal, and elsewhere by a line for each trial. */
#pragma once

#include "run/trials/store.h"

/* How long the trials of a case take in all, with their preparing and their start. */
struct case_pace {
	int64_t spent_ns, timed;
	int64_t left;
};

/* Start from {.trials}. */
struct pace {
	const struct trials *trials;
	int64_t finished, total; /* trials, in earlier invocations too; a total of 0 is open */
	int64_t spent_ns;        /* the same */
	int64_t latest_ns;
	ARRAY(struct case_pace) cases;
	bool has_bar; /* on the screen now */
};

/* That of the trial's case. Count in `left` each trial that is to be run. */
struct case_pace *pace_of(struct pace *pace, const struct planned_trial *trial);
void pace_begin_trial(struct pace *pace, const struct planned_trial *trial, const char *place);
void pace_end_trial(struct pace *pace, const struct planned_trial *trial, const char *place,
		    const struct trial_outcome *outcome, int64_t took_ns);
/* Before a message. */
void pace_erase_bar(struct pace *pace);
