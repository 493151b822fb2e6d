/*
 * The modelled machine's CPUs. A CPU goes to the tool of the highest priority, and then to the one
 * that woke first.
 */
#pragma once

#include "tool.h"

/* Decides who runs from now on. */
void cpus_assign(struct tool *tools, int count, int cpus);
/* Delays the tools that have no CPU. */
void cpus_pass_time(struct tool *tools, int count, int64_t length_ns);
