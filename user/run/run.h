/* A whole run, from the first collector's launch to the closing summary. */
#pragma once

#include "config/resolve.h"

/* lockstep's own failures and bad usage, apart from any status that a workload has. */
#define EXIT_RUN_FAILED 125

/* Who gets the files, and who runs the workload. Logs why it fails; free both either way. */
int run_find_users(const struct config *config, struct user *caller, struct user *workload_user);
/* Returns the exit status. */
int run_execute(const struct config *config, struct collector_specs *specs);
