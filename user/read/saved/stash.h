/* All the records of a log, kept in a temporary file until it has been read to its end. */
#pragma once

#include "parse/parser.h"

struct stash;

/* The fields are only lent, and none may be swept. Logs why it fails, and returns NULL. */
struct stash *stash_new(struct fields *fields);
void stash_free(struct stash *stash);
void stash_add(struct stash *stash, const struct record *record);
/*
 * For a log that has one section after another. Puts the records in order of time, so that those
 * with one stamp are replayed as one. If the log has an instant twice, the repeats come at the end.
 */
void stash_join(struct stash *stash);
/* The median gap between two stamps, or 0. */
int64_t stash_period_ns(const struct stash *stash);
/* Stops once `take` returns anything but 0, and returns that; or an error that it has logged. */
int stash_replay(struct stash *stash, int (*take)(void *context, const struct record *record),
		 void *context);
