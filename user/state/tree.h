/* The attributes that have a value at one instant, in the order of their paths. */
#pragma once

#include "expr/expr.h"
#include "source/moment.h"

#define TREE_ATTRIBUTES_MAX 100000
#define TREE_BYTES_MAX (24 << 20)
#define TREE_TEXT_MAX (16 << 10)

struct attribute {
	struct value value;
	struct moment since;
	uint32_t label; /* the observer's own; starts 0 */
	char path[];
};

/* Called before each change. A new attribute's value is missing, and so is that of a removal. */
typedef void tree_observer(void *context, struct attribute *attribute, struct value next,
			   struct moment moment);

struct tree;

/* The observer may be NULL. */
struct tree *tree_new(tree_observer *observe, void *context);
void tree_free(struct tree *tree);
/*
 * A missing value removes the attribute, and the value that it has already changes nothing. Returns
 * -ERANGE for a time before the latest change, -E2BIG for a path or a text that is too long, and
 * -ENOSPC when the tree is full.
 */
int tree_set(struct tree *tree, const char *path, struct value value, struct moment moment);
/* Removes an attribute and all those below it. */
int tree_remove(struct tree *tree, const char *path, struct moment moment);
/* Puts back an attribute that is not there, whatever its time, without telling the observer. */
void tree_restore(struct tree *tree, const char *path, struct value value, struct moment since);
/* These are lent until the next change. NULL if there is none. */
struct attribute *tree_find(const struct tree *tree, const char *path);
struct attribute *tree_at(const struct tree *tree, size_t index);
struct value tree_get(const struct tree *tree, const char *path);
/* The index of the first attribute whose path is not before `path`. */
size_t tree_seek(const struct tree *tree, const char *path);
