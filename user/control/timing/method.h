/* Sets the method up for a run's collectors. */
#pragma once

#include "control/collector/collectors.h"

/* Adds to `asked` what it knows of the collectors and the machine, and starts the observer. */
struct sync *method_new(struct collectors *collectors, const struct sync_setup *asked,
			const struct sync_output *output);
