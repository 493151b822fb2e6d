/* The closing lines of a run, from the summary of what was stored; NULL if that is not known. */
#pragma once

#include <jansson.h>
#include <stdbool.h>

/* `where` is the run directory, or NULL. What the workload cost is read back from there. */
void final_summary_print(const json_t *manifest, const char *where, bool has_named_tools);
/* Whether lockstep itself lost events. What a collector writes past the limits does not count. */
bool final_summary_shows_loss(const json_t *manifest);
