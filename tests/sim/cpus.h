/* The modelled machine's CPUs. They go by priority, and then to whoever woke first. */
#pragma once

#include "tool.h"

/* Decides who runs from now on. */
void cpus_assign(struct tool *tools, int count, int cpus);
/* Those that have no CPU fall behind. */
void cpus_pass_time(struct tool *tools, int count, int64_t length_ns);
