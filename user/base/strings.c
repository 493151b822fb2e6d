#include "base/strings.h"

#include <string.h>

#include "base/memory.h"

void strings_adopt(struct strings *list, char *text)
{
	/* The capacity is implied: twice the largest power of two that the count has reached. */
	if ((list->count & (list->count - 1)) == 0)
		list->items = xreallocarray(list->items, 2 * list->count + 2, sizeof(char *));
	list->items[list->count++] = text;
	list->items[list->count] = NULL;
}

void strings_add(struct strings *list, const char *text)
{
	strings_adopt(list, xstrdup(text));
}

void strings_extend(struct strings *list, const struct strings *more)
{
	for (size_t i = 0; i < more->count; i++)
		strings_add(list, more->items[i]);
}

int strings_find(const struct strings *list, const char *text)
{
	for (size_t i = 0; i < list->count; i++)
		if (strcmp(list->items[i], text) == 0)
			return (int)i;
	return -1;
}

void strings_free(struct strings *list)
{
	for (size_t i = 0; i < list->count; i++)
		free(list->items[i]);
	free(list->items);
	*list = (struct strings){0};
}
