#include "base/map.h"

#include "base/memory.h"

ssize_t map_get(const struct map *map, const char *key)
{
	const json_t *found = json_object_get(map->entries, key);

	return found ? json_integer_value(found) : -1;
}

void map_set(struct map *map, const char *key, size_t index)
{
	if (!map->entries)
		map->entries = json_object();
	json_object_set_new_nocheck(map->entries, key, json_integer((json_int_t)index));
}

char *map_claim(struct map *map, const char *wanted, char separator)
{
	char *key = xstrdup(wanted);

	for (int number = 2; map_get(map, key) >= 0; number++) {
		free(key);
		key = xasprintf("%s%c%d", wanted, separator, number);
	}
	map_set(map, key, 0);
	return key;
}

void map_free(struct map *map)
{
	json_decref(map->entries);
	map->entries = NULL;
}
