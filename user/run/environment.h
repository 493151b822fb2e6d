/* The environment in which the user typed the command, before sudo or the C library cut it down. */
#pragma once

#include <sys/types.h>

#include "base/strings.h"

/*
 * Fills `out` with NAME=VALUE texts, and returns the user whose they are. Leaves it empty if
 * lockstep's own environment is the one.
 */
uid_t environment_of_caller(struct strings *out);
/* The value, or NULL. */
const char *environment_get(const struct strings *environment, const char *name);
/* Adds a copy of NAME=VALUE, in place of any of that name. */
void environment_put(struct strings *environment, const char *assignment);
/* The same for each of lockstep's own variables that is set, such as LOCKSTEP_RUN. */
void environment_put_own(struct strings *environment);
/* Makes it this process's own. It is only lent, and setenv() leaves it as it is. */
void environment_use(const struct strings *environment);
