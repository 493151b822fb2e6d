/* The names that a JIT compiler writes to /tmp/perf-PID.map. */
#pragma once

#include "base/buffer.h"
#include "profile/roots.h"
#include "profile/symbols.h"

/* Start from {.began_ns}, which is the process's start. */
struct jit_map {
	int64_t began_ns;
	pid_t own_pid; /* in its own namespace; 0 until it is first read */
	uid_t uid;
	int64_t read_ns;
	struct buffer text;
	struct symbols symbols;
};

/* Reads the file, if it has grown. Unless `is_last`, a long one is read less often. */
void jit_map_read(struct jit_map *map, const struct relatives *relatives, bool is_last);
/* NULL if it has none there. The name ends at a newline. */
const char *jit_map_find(const struct jit_map *map, uint64_t address);
void jit_map_free(struct jit_map *map);
