/* A comparison, for a terminal or for a pull request. */
#pragma once

#include <jansson.h>
#include <stdbool.h>

#include "base/buffer.h"

/* `comparison` is from comparison_json(), and has a goal. */
void comparison_print(const json_t *comparison, bool is_markdown, struct buffer *out);
