/* The programs that used most, over all the hosts of a side. */
#pragma once

#include "view/analysis/model.h"

/*
 * A new reference: an array for each phase that is shown, and one more for the workload's time.
 * Each has {name, processes, cpu_s, max_rss_bytes, read_bytes, write_bytes} for the programs that
 * lead in any of these, the busiest first. Sets `seen_cpu_s` to the CPU time of all programs in
 * the workload's time, or to NAN if that is not known for the whole run.
 */
json_t *busiest_programs(const struct analysis *analysis, size_t side, double *seen_cpu_s);
/*
 * A new reference: a sentence that says how much of the workload's CPU time, `cpu_s`, no program
 * accounts for. NULL if that is little, or is not known.
 */
json_t *busiest_note_unseen(double cpu_s, double seen_cpu_s);
/* The key of a resource in those objects. */
const char *resource_key(enum resource resource);
