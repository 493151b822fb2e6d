/* Reads a run into the report. */
#pragma once

#include "view/analysis/model.h"

/* `where` is only lent, and must outlive the report. Logs why it fails. */
int report_load(struct report *report, const char *where, struct extract_selection *selection);
/* A series of lockstep's own, in microseconds. */
struct report_series *report_add_own(struct report *report, struct report_run *run,
				     struct report_collector *collector, const char *name);
