/* Decides which collectors get the shared reading. */
#pragma once

#include "config/config.h"
#include "config/invoke.h"

/*
 * Fills in `share` and `mount_needs` of a spec whose drive is chosen. Fails, with the reason added
 * to `why`, if the user insists on what can't be. `told` is false until a policy has been blamed.
 */
int sharing_decide(const struct config *config, const struct collector_config *asked,
		   const struct recognition *found, struct collector_spec *spec, bool *told,
		   struct buffer *why);
