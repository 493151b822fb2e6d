/* Puts the timing thread's notices into words. */
#pragma once

#include "base/buffer.h"
#include "config/resolve.h"

/* Adds the message for a notice that has only a code. */
void explain_event(const struct event *event, const struct config *config,
		   const struct roster *roster, struct buffer *out);
