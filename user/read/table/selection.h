/* What --columns, --from and --to choose, for every command that takes them. */
#pragma once

#include <stdbool.h>
#include <stdint.h>

#include "base/strings.h"

/* A time as the user gave it. A zeroed struct is no bound. */
struct bound {
	enum {
		BOUND_NONE,
		BOUND_ELAPSED,
		BOUND_WALL,
	} kind;
	int64_t ns;
};

/* ISO 8601, in UTC unless it names a zone, or a duration from the first row. Logs nothing. */
int bound_parse(const char *text, struct bound *bound);
/* Parts each list at its commas. */
void selection_split_globs(const struct strings *lists, struct strings *globs);
/* Either text may be NULL. Logs why it fails. */
int selection_read_range(const char *from, const char *to, struct bound *earliest,
			 struct bound *latest);
/*
 * Whether a column is chosen, by its name with the host or by its path without. With no globs, all
 * are. Sets `matched` for each glob that matches.
 */
bool selection_has(const struct strings *globs, bool *matched, const char *name, const char *path);
