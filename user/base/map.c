/* Both kinds of hash table: those of map.h, and of number_table.h. */
#include "base/map.h"

#include <stdint.h>

#include "base/memory.h"

/* FNV-1a. A random address seeds it, so that a server can't choose names that collide. */
static unsigned hash_of(const char *key, size_t size)
{
	uint64_t hash = (uintptr_t)hash_of;

	for (size_t i = 0; i < size; i++)
		hash = (hash ^ (unsigned char)key[i]) * UINT64_C(0x100000001b3);
	return (unsigned)((hash * UINT64_C(0x9e3779b97f4a7c15)) >> 32);
}

static unsigned hash_of_number(uint64_t number)
{
	return (unsigned)((number ^ number >> 32) * UINT64_C(0x9e3779b97f4a7c15) >> 32);
}

#define HASH_FUNCTION(key, size, hash) ((hash) = hash_of(key, size))
#include "base/number_table.h"

struct map_entry {
	UT_hash_handle hh;
	size_t index;
	char key[];
};

// NOLINTBEGIN(readability-function-size,readability-function-cognitive-complexity): uthash's macros
static struct map_entry *find(const struct map *map, const char *key)
{
	struct map_entry *entry;

	HASH_FIND_STR(map->entries, key, entry);
	return entry;
}

static struct map_entry *add(struct map *map, const char *key, size_t index)
{
	size_t size = strlen(key);
	struct map_entry *entry = xcalloc(1, sizeof(*entry) + size + 1);

	entry->index = index;
	memcpy(entry->key, key, size + 1);
	HASH_ADD_KEYPTR(hh, map->entries, entry->key, (unsigned)size, entry);
	return entry;
}

void *number_table_find(const struct number_table *table, uint64_t number)
{
	unsigned hash = hash_of_number(number);
	struct numbered *found;

	HASH_FIND_BYHASHVALUE(hh, table->first, &number, sizeof(number), hash, found);
	return found;
}

void *number_table_add(struct number_table *table, uint64_t number, size_t size)
{
	struct numbered *added = xcalloc(1, size);
	unsigned hash = hash_of_number(number);

	added->number = number;
	HASH_ADD_BYHASHVALUE(hh, table->first, number, sizeof(number), hash, added);
	return added;
}

void number_table_remove(struct number_table *table, void *thing)
{
	HASH_DELETE(hh, table->first, (struct numbered *)thing);
}
// NOLINTEND(readability-function-size,readability-function-cognitive-complexity)

ssize_t map_get(const struct map *map, const char *key)
{
	const struct map_entry *entry = find(map, key);

	return entry ? (ssize_t)entry->index : -1;
}

void map_set(struct map *map, const char *key, size_t index)
{
	(find(map, key) ?: add(map, key, index))->index = index;
}

size_t map_place(struct map *map, const char *key, size_t next)
{
	return (find(map, key) ?: add(map, key, next))->index;
}

char *map_claim(struct map *map, const char *wanted, char separator)
{
	char *key = xstrdup(wanted);

	for (int number = 2; find(map, key); number++) {
		free(key);
		key = xasprintf("%s%c%d", wanted, separator, number);
	}
	add(map, key, 0);
	return key;
}

void map_free(struct map *map)
{
	struct map_entry *entry = map->entries;

	HASH_CLEAR(hh, map->entries);
	for (struct map_entry *next; entry; entry = next) {
		next = entry->hh.next;
		free(entry);
	}
}
