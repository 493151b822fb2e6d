/* Puts the timing thread's notices into words. */
#pragma once

#include "base/buffer.h"
#include "config/resolve.h"

/* Adds the message for a notice that has only a code. */
void notice_text_add(const struct event *event, const struct config *config,
		     const struct collector_specs *specs, struct buffer *out);
