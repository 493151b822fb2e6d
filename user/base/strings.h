/* A list of strings that owns them. A zeroed struct is empty; once added to, `items` is an argv. */
#pragma once

#include <stddef.h>

struct strings {
	char **items;
	size_t count, capacity;
};

void strings_add(struct strings *list, const char *text);
/* Takes over an allocated string. */
void strings_adopt(struct strings *list, char *text);
void strings_extend(struct strings *list, const struct strings *more);
/* The index of the first equal string, or -1. */
int strings_find(const struct strings *list, const char *text);
void strings_free(struct strings *list);

#define AUTO_STRINGS __attribute__((cleanup(strings_free)))
