/* The attributes that have a value at one instant, in the order of their paths. */
#pragma once

#include "expr/expr.h"
#include "read/source/when.h"

#define ATTRIBUTES_MAX 100000
#define ATTRIBUTES_BYTES_MAX (24 << 20)
#define ATTRIBUTE_TEXT_MAX (16 << 10)

struct attribute {
	struct value value;
	struct moment since;
	uint32_t label; /* the observer's own; starts 0 */
	char path[];
};

/* Called before each change. A new attribute's value is missing, and so is that of a removal. */
typedef void attributes_observer(void *context, struct attribute *attribute, struct value next,
				 struct moment moment);

struct attributes;

/* The observer may be NULL. */
struct attributes *attributes_new(attributes_observer *observe, void *context);
void attributes_free(struct attributes *attributes);
/*
 * A missing value removes the attribute, and the value that it has already changes nothing. Returns
 * -ERANGE for a time before the latest change, -E2BIG for a path or a text that is too long, and
 * -ENOSPC when there is no room.
 */
int attributes_set(struct attributes *attributes, const char *path, struct value value,
		   struct moment moment);
/* Removes an attribute and all those below it. */
int attributes_remove(struct attributes *attributes, const char *path, struct moment moment);
/* Puts back an attribute that is not there, whatever its time, without telling the observer. */
void attributes_restore(struct attributes *attributes, const char *path, struct value value,
			struct moment since);
/* These are lent until the next change. NULL if there is none. */
struct attribute *attributes_find(const struct attributes *attributes, const char *path);
struct attribute *attributes_at(const struct attributes *attributes, size_t index);
struct value attributes_get(const struct attributes *attributes, const char *path);
/* The index of the first attribute whose path is not before `path`. */
size_t attributes_seek(const struct attributes *attributes, const char *path);
