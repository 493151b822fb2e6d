/*
 * A file under index/ in a run directory. It is believed only if the trace, this program and
 * whatever else it was computed from are as they were. Nothing here logs, since nothing needs it.
 */
#pragma once

#include "state/shelf.h"

/* A shorter trace is read faster than an index would be written. */
#define CACHE_TRACE_BYTES_LEAST (1 << 20)

struct cache {
	int run; /* -1 if the source is not worth an index, or can have none */
	int directory;
	const char *name;
	struct buffer key;
	size_t streams;
};

/* The name is only lent. */
void cache_open(struct cache *cache, const char *where, const char *name, const char *inputs);
void cache_close(struct cache *cache);
/* NULL if there is none that can be believed. */
struct shelf *cache_load(struct cache *cache, struct buffer *note);
/* An empty shelf for cache_save(), or NULL if the run directory takes none. */
struct shelf *cache_begin(struct cache *cache);
void cache_save(struct cache *cache, struct shelf *shelf, const struct buffer *note);

#define AUTO_CACHE __attribute__((cleanup(cache_close)))
