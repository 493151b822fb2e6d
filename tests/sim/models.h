/* Tools for the scenarios, with the times that were measured on real ones. */
#pragma once

#include "tool.h"

/* Without visible reads, and with nothing known but their interval. */
extern const struct model vmstat, iostat, mpstat, perf;
/* A shell loop around `sleep`, of which nothing is known. */
struct model script(int64_t sleep_ns);

/* As their presets describe them, with visible reads. Each uses the shared reading if it can. */
extern const struct model known_vmstat, known_iostat, known_mpstat, known_perf;
extern const struct model known_pidstat, known_top, known_atop;
/* The same tool, taking its own reading. */
struct model unshared(struct model model);
