/* What differs between the machines on which two groups of runs were made. */
#pragma once

#include "view/analysis/model.h"

/* A new reference: an object of texts. */
json_t *setup_of_run(const struct analysis_run *run);
/*
 * Takes two arrays of those. A new reference: {name, base, other} for each name that has more than
 * one value, with the values that each group has.
 */
json_t *setups_compare(const json_t *base, const json_t *other);
