/* A host's processes, its programs' states over time and its critical path, for timeline.js. */
#pragma once

#include "dataset/dataset.h"
#include "view/report/blocks.h"

/* Writes their blocks. Returns a new reference, or NULL if its tasks were not followed. */
json_t *timeline_write(struct blocks *blocks, const struct host *host);
