#include "base/strings.h"

#include <string.h>

#include "base/array.h"

void strings_adopt(struct strings *list, char *text)
{
	list->items = array_reserve(list->items, &list->capacity, list->count + 2, sizeof(text));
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
