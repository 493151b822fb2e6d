/* Decides all that the user left open about the collectors. */
#pragma once

#include "collector/spec.h"
#include "config/config.h"

struct roster {
	struct collector_spec *specs;
	int count;
	int64_t assumed_ns; /* the longest interval that a tool is known to have, or 0 */
};

/* Logs why it fails. The roster is to be freed either way. */
int roster_resolve(struct roster *roster, const struct config *config);
void roster_free(struct roster *roster);
