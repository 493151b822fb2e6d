/* What --columns, --from and --to choose, for every command that takes them. */
#pragma once

#include "base/strings.h"
#include "table/bound.h"

/* Parts each list at its commas. */
void choice_split_globs(const struct strings *lists, struct strings *globs);
/* Either text may be NULL. Logs why it fails. */
int choice_read_range(const char *from, const char *to, struct bound *earliest,
		      struct bound *latest);
/*
 * Whether a column is chosen, by its name with the host or by its path without. With no globs, all
 * are. Sets `matched` for each glob that matches.
 */
bool choice_has(const struct strings *globs, bool *matched, const char *name, const char *path);
