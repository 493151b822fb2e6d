/* Who gets a run's files, and who runs its workload. */
#pragma once

#include "base/user.h"
#include "config/config.h"

/* Logs why it fails; free both either way. */
int run_find_users(const struct config *config, struct user *caller, struct user *workload_user);
