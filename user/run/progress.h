/* Tells the user how a run is going: a status line on a terminal, and plain lines everywhere. */
#pragma once

#include "config/resolve.h"

struct progress;

struct progress *progress_new(const struct config *config, const struct collector_specs *specs);
void progress_free(struct progress *progress);
/* Returns true if the event shows that the run can't work, which it has then said. */
bool progress_show(struct progress *progress, const struct event *event);
/* The status line gives way while a workload has the terminal, and at the end. */
void progress_allow_status(struct progress *progress, bool allowed);
