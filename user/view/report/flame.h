/* A case's sampled stacks, for flame.js: one tree of frames, and each host's samples in it. */
#pragma once

#include "analysis/compare/counted.h"
#include "view/report/blocks.h"

/* Writes their blocks. Returns a new reference, or NULL if no trial has stacks. */
json_t *flame_write(struct blocks *blocks, struct dataset *dataset, const struct counted_case *of);
