/* Sets the method up for a run's config and collectors. */
#pragma once

#include "control/sync/sync.h"
#include "run/crew.h"

struct sync *method_new(const struct crew *crew, int64_t assumed_ns,
			const struct sync_output *output);
