/* Decides which collectors get the shared reading. */
#pragma once

#include "config/config.h"
#include "config/invoke.h"

/*
 * Fills in `share` and `mount_needs` of a spec whose drive is chosen. If the user insists on
 * sharing that is impossible, fails and adds the reason to `why`. `told` keeps the message about a
 * hold policy from being repeated.
 */
int sharing_decide(const struct config *config, const struct collector_config *asked,
		   const struct recognition *found, struct collector_spec *spec, bool *told,
		   struct buffer *why);
