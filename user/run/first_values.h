/* Reads each collector's first samples, to say at once if the table will have no values for it. */
#pragma once

#include "config/resolve.h"

struct first_values;

/* The specs are only lent. */
struct first_values *first_values_new(const struct collector_specs *specs);
void first_values_free(struct first_values *values);
void first_values_feed(struct first_values *values, const struct event *event);
