/* What --columns chooses, for every command that takes it. */
#pragma once

#include <stdbool.h>

#include "base/strings.h"

struct selection {
	struct strings globs;
	bool *matched; /* for each */
};

/* Splits each list at its commas. */
void selection_init(struct selection *selection, const struct strings *lists);
void selection_free(struct selection *selection);
/* By a column's name with the host, or its path without. With no globs, all are chosen. */
bool selection_has(struct selection *selection, const char *name, const char *path);
/* False only if no column of this collector can be chosen. */
bool selection_may_have(const struct selection *selection, const char *host, const char *collector);
/* Logs each glob that has matched nothing. Fails if none has. */
int selection_check(const struct selection *selection);
