/* Tells the user how a run is going: a status line on a terminal, and plain lines everywhere. */
#pragma once

#include "config/resolve.h"

struct progress;

struct progress *progress_new(const struct config *config, const struct collector_specs *specs);
void progress_free(struct progress *progress);
/* Returns true if the event shows that the run can't work, which it has then said. */
bool progress_show(struct progress *progress, const struct event *event);
/*
 * Removes the status line for good. It must not return after a workload, whose last line may be
 * unfinished or still on its way.
 */
void progress_end_status(struct progress *progress);
/* Says what must not land in the workload's output, and ends the status line. */
void progress_yield_to_workload(struct progress *progress);
