/* The content of run.json, computed from the run's events alone. */
#pragma once

#include <jansson.h>

#include "event/event.h"

struct summary;

struct summary *summary_new(void);
void summary_free(struct summary *summary);
void summary_add(struct summary *summary, const struct event *event);
/* A new reference. docs/formats.md lists the keys. */
json_t *summary_json(const struct summary *summary);
/* Replaces run.json in a directory. */
int summary_save(const json_t *json, int directory);
