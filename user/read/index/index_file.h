/*
 * A cache file under index/ in a run directory. It is used only if the trace, this program and its
 * other inputs are unchanged. Nothing here logs, since everything works without an index.
 */
#pragma once

#include "read/index/block_store.h"

/* A shorter trace is read faster than an index would be written. */
#define INDEXED_BYTES_LEAST (1 << 20)

struct index_file {
	int run; /* -1 if the source is not worth an index, or can have none */
	int directory;
	const char *name;
	struct buffer key;
	size_t streams;
};

/* The name is only lent. */
void index_file_open(struct index_file *file, const char *where, const char *name,
		     const char *inputs);
void index_file_close(struct index_file *file);
/* NULL if there is no valid index. */
struct block_store *index_file_load(struct index_file *file, struct buffer *note);
/* An empty store for index_file_save(), or NULL if the run directory takes none. */
struct block_store *index_file_begin(struct index_file *file);
void index_file_save(struct index_file *file, struct block_store *store, const struct buffer *note);

#define AUTO_INDEX_FILE __attribute__((cleanup(index_file_close)))
