/* The summary, for a terminal. */
#pragma once

#include <jansson.h>

#include "base/buffer.h"

/* `answer` is from answer_of_side(). */
void answer_print(const json_t *answer, struct buffer *out);
