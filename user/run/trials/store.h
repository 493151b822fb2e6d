/* The directory of a set of trials: its plan, and what became of each trial. It deletes nothing. */
#pragma once

#include "base/user.h"
#include "record/directory.h"
#include "run/trials/design.h"

enum trial_state {
	TRIAL_MISSING,
	TRIAL_CUT, /* it was begun, but its run was interrupted, killed or not stored whole */
	TRIAL_FAILED,
	TRIAL_PASSED,
};

enum aside {
	ASIDE_CUT,
	ASIDE_DISTURBED,
};

struct trial_outcome {
	enum trial_state state;
	int64_t status;  /* the workload's, unless it is missing or cut */
	bool ran_out;    /* -d or -n ended the workload */
	int64_t wall_ns; /* the workload's, or NO_DURATION */
};

/*
 * Makes and locks the directory. Checks the trials against its plan, or saves a new one, and
 * settles the seed. Logs why it fails.
 */
int trial_store_open(struct directory *store, struct trials *trials,
		     const struct collector_specs *specs, const struct user *owner);
void trial_store_close(struct directory *store);
struct design trial_store_design(const struct directory *store, const struct trials *trials);
/* Only a sequential one is stored. Logs why it fails. */
int trial_store_save_design(const struct directory *store, const struct design *design);
/*
 * Where a trial's run goes, below the directory: on/3, or a new on/.warmup-N. The caller frees it.
 */
char *trial_store_place(const struct directory *store, const struct planned_trial *trial);
/* Waits if a run is still ending there. */
struct trial_outcome trial_store_outcome(const struct directory *store, const char *place);
/* Renames a trial that is not to count, to a name with a dot before it. Logs why it fails. */
int trial_store_set_aside(const struct directory *store, const struct planned_trial *trial,
			  enum aside why);
/* Whether the round has been set aside as disturbed. */
bool trial_store_was_repeated(const struct directory *store, const struct trials *trials,
			      int64_t round);
