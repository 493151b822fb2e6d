/* A comparison's outcome in words. */
#pragma once

#include <jansson.h>

/* Adds `text`, `notes` and each group's `label` to the rest of a comparison's JSON. */
void verdict_add(json_t *comparison);
