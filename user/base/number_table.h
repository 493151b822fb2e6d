/* Finds things by their numbers. Each thing begins with an entry. A zeroed table is empty. */
#pragma once

#include <stdint.h>

#include "base/memory.h"

#define uthash_malloc(size) xcalloc(1, size)
#include <uthash.h>

struct numbered {
	uint64_t number;
	UT_hash_handle hh;
};

struct number_table {
	struct numbered *first;
};

/* NULL if there is none. */
void *number_table_find(const struct number_table *table, uint64_t number);
/* Returns a zeroed thing of that size, which the caller frees once it has removed it. */
void *number_table_add(struct number_table *table, uint64_t number, size_t size);
void number_table_remove(struct number_table *table, void *thing);

/* In the order of their adding. The one that is visited may be removed. */
#define NUMBER_TABLE_EACH(type, each, table)                                           \
	for (__typeof__(type) *(each) = (void *)(table).first, *following_thing;       \
	     (each) && (following_thing = ((struct numbered *)(each))->hh.next, true); \
	     (each) = following_thing)
