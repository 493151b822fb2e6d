/* The processes that outlive a trial, and would disturb the next. */
#pragma once

#include <stdbool.h>
#include <sys/types.h>

/*
 * Ends the descendants of the caller, a subreaper. Its children are those of this trial, and
 * `spared`, which is NULL or ends with a 0. With no name, it does not tell of those that it finds.
 * Returns whether there were any.
 */
bool leftovers_end(const char *case_name, const pid_t *spared);
