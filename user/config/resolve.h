/* Resolves every collector setting that the user left open. */
#pragma once

#include "config/config.h"
#include "control/collector/spec.h"

struct collector_specs {
	struct collector_spec *at;
	int count;
	int64_t assumed_ns; /* the longest interval that a tool is known to have, or 0 */
	/* These are as in struct sync_setup. */
	int64_t needed_ns;
	bool has_short_rows;
};

/* Logs why it fails. The specs are to be freed either way. */
int collector_specs_resolve(struct collector_specs *specs, const struct config *config);
/* Prints what would run, as a config file, on standard output. */
void collector_specs_print(const struct config *config, const struct collector_specs *specs);
void collector_specs_free(struct collector_specs *specs);
