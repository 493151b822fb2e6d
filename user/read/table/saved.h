/* A table from a log that was saved without lockstep: a row for each record, numbered from 0. */
#pragma once

#include "read/table/join.h"

/*
 * `as` is a preset, "generic", or the command line that wrote the log, which tells what the log
 * does not. Returns 0, the row handler's result, or a negative errno that it has logged: -EINVAL
 * for a bad `as`, -ENODATA for a log with no record. The columns are gone when it returns.
 */
int saved_read(const char *as, int fd, const char *name, const struct join_handlers *handlers,
	       bool raw, struct strings *warnings);
