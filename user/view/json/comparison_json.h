/* A comparison as JSON; docs/compare.md has the keys. Each returns a new reference. */
#pragma once

#include "analysis/compare/comparison.h"

json_t *comparison_json(const struct comparison *comparison, const struct rankings *rankings);
json_t *left_out_json(const struct left_out *left_out);
json_t *kept_text_json(const char *const *text);
