/* Growable arrays, whose items may move. A zeroed one is empty; to free one, free() its `at`. */
#pragma once

#include <string.h>

#include "base/memory.h"

#define ARRAY_MEMBERS(type)   \
	__typeof__(type) *at; \
	size_t count, capacity
#define ARRAY(type)                  \
	struct {                     \
		ARRAY_MEMBERS(type); \
	}

/* Returns the items, with room for `count` of them. */
static inline void *array_reserve(void *items, size_t *capacity, size_t count, size_t size)
{
	if (count <= *capacity)
		return items;
	*capacity = count + count / 2 + 8;
	return xreallocarray(items, *capacity, size);
}

#define ARRAY_RESERVE(array, wanted) \
	((array).at = array_reserve((array).at, &(array).capacity, wanted, sizeof(*(array).at)))
/* Appends an item, and evaluates to a pointer to it. */
#define ARRAY_ADD(array, ...)                                     \
	({                                                        \
		__typeof__(*(array).at) added_item = __VA_ARGS__; \
		ARRAY_RESERVE(array, (array).count + 1);          \
		(array).at[(array).count] = added_item;           \
		&(array).at[(array).count++];                     \
	})
/*
 * Evaluates to a pointer to the item at `index`, first appending zeroed items up to it if needed.
 */
#define ARRAY_REACH(array, index)                                       \
	({                                                              \
		while ((array).count <= (index))                        \
			ARRAY_ADD(array, (__typeof__(*(array).at)){0}); \
		&(array).at[index];                                     \
	})
#define ARRAY_REMOVE(array, index)                              \
	memmove((array).at + (index), (array).at + (index) + 1, \
		(--(array).count - (index)) * sizeof(*(array).at))
/* An empty array has no items to give qsort(). */
#define ARRAY_SORT(array, compare)                                                          \
	((array).count > 1 ? qsort((array).at, (array).count, sizeof(*(array).at), compare) \
			   : (void)0)
/* The first `index` below `count` at which the condition holds, as it does from there on; or
 * `count`. */
#define FIRST_WHERE(index, count, condition)                                 \
	({                                                                   \
		size_t first_low = 0;                                        \
		for (size_t first_high = (count); first_low < first_high;) { \
			size_t(index) = (first_low + first_high) / 2;        \
			if (condition)                                       \
				first_high = (index);                        \
			else                                                 \
				first_low = (index) + 1;                     \
		}                                                            \
		first_low;                                                   \
	})
/* `each` points at one item after another. */
#define ARRAY_EACH(each, array)                             \
	for (__typeof__((array).at + 0)(each) = (array).at; \
	     (each) && (each) < (array).at + (array).count; (each)++)
