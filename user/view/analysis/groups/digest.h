/* What a group's trials say together, and how they differ from the first group's. */
#pragma once

#include "view/analysis/groups/groups.h"

/*
 * A new reference, with these keys:
 *
 *   name, left_out  as in the group
 *   trials          {name, goal} of each
 *   answer          the summary of the middle trial
 *   findings        each finding of any trial once, with `trials`, the number that have it
 *   trust           {ok, text, doubts}, over all trials
 *   comparison      with the first group; the first has none
 */
json_t *digest_of_group(struct analysis *analysis, const struct groups *groups, size_t index);
