#include "state/tree.h"

#include <errno.h>
#include <string.h>

#include "base/memory.h"
#include "state/path.h"

struct tree {
	struct attribute **all;
	size_t count;
	size_t capacity;
	size_t bytes; /* of paths and texts */
	int64_t latest_ns;
	tree_observer *observe;
	void *context;
};

struct tree *tree_new(tree_observer *observe, void *context)
{
	struct tree *tree = xcalloc(1, sizeof(*tree));

	*tree = (struct tree){.latest_ns = INT64_MIN, .observe = observe, .context = context};
	return tree;
}

static size_t text_size(struct value value)
{
	return value.kind == VALUE_TEXT ? value.size : 0;
}

/* The new text may be lent by the old. */
static void assign(struct tree *tree, struct attribute *attribute, struct value value,
		   struct moment moment)
{
	char *text = value.kind == VALUE_TEXT ? xcalloc(1, value.size + 1) : NULL;

	if (text && value.size > 0)
		memcpy(text, value.text, value.size);
	tree->bytes += text_size(value) - text_size(attribute->value);
	free((char *)attribute->value.text);
	attribute->value = value;
	attribute->value.text = text;
	attribute->since = moment;
}

void tree_free(struct tree *tree)
{
	if (!tree)
		return;
	for (size_t i = 0; i < tree->count; i++) {
		free((char *)tree->all[i]->value.text);
		free(tree->all[i]);
	}
	free(tree->all);
	free(tree);
}

/* A slash sorts first, so that an attribute is followed by all those below it. */
static int compare_paths(const char *one, const char *other)
{
	while (*one && *one == *other) {
		one++;
		other++;
	}
	return (*one == '/' ? 1 : 2 * (unsigned char)*one) -
	       (*other == '/' ? 1 : 2 * (unsigned char)*other);
}

size_t tree_seek(const struct tree *tree, const char *path)
{
	size_t low = 0, high = tree->count;

	while (low < high) {
		size_t middle = (low + high) / 2;

		if (compare_paths(tree->all[middle]->path, path) < 0)
			low = middle + 1;
		else
			high = middle;
	}
	return low;
}

struct attribute *tree_at(const struct tree *tree, size_t index)
{
	return index < tree->count ? tree->all[index] : NULL;
}

static struct attribute *found_at(const struct tree *tree, size_t index, const char *path)
{
	return index < tree->count && strcmp(tree->all[index]->path, path) == 0 ? tree->all[index]
										: NULL;
}

struct attribute *tree_find(const struct tree *tree, const char *path)
{
	return found_at(tree, tree_seek(tree, path), path);
}

struct value tree_get(const struct tree *tree, const char *path)
{
	const struct attribute *attribute = tree_find(tree, path);

	return attribute ? attribute->value : (struct value){0};
}

static struct attribute *insert(struct tree *tree, size_t index, const char *path)
{
	size_t length = strlen(path);
	struct attribute *attribute = xcalloc(1, sizeof(*attribute) + length + 1);

	memcpy(attribute->path, path, length + 1);
	if (tree->count == tree->capacity) {
		tree->capacity = 2 * tree->capacity + 64;
		tree->all = xreallocarray(tree->all, tree->capacity, sizeof(*tree->all));
	}
	memmove(tree->all + index + 1, tree->all + index,
		(tree->count++ - index) * sizeof(attribute));
	tree->bytes += length;
	return tree->all[index] = attribute;
}

static void change(struct tree *tree, size_t index, struct value value, struct moment moment)
{
	struct attribute *attribute = tree->all[index];

	tree->latest_ns = moment.time_ns;
	if (tree->observe)
		tree->observe(tree->context, attribute, value, moment);
	assign(tree, attribute, value, moment);
	if (value.kind != VALUE_MISSING)
		return;
	memmove(tree->all + index, tree->all + index + 1,
		(--tree->count - index) * sizeof(attribute));
	tree->bytes -= strlen(attribute->path);
	free(attribute);
}

static bool is_same(struct value one, struct value other)
{
	if (one.kind != other.kind)
		return false;
	if (one.kind == VALUE_TEXT)
		return one.size == other.size &&
		       (one.size == 0 || memcmp(one.text, other.text, one.size) == 0);
	return one.kind == VALUE_REAL ? one.real == other.real : one.integer == other.integer;
}

int tree_set(struct tree *tree, const char *path, struct value value, struct moment moment)
{
	size_t index = tree_seek(tree, path);
	const struct attribute *old = found_at(tree, index, path);
	size_t freed = old ? text_size(old->value) : 0;

	if (moment.time_ns < tree->latest_ns)
		return -ERANGE;
	if (old ? is_same(old->value, value) : value.kind == VALUE_MISSING)
		return 0;
	if (text_size(value) > TREE_TEXT_MAX || (!old && strlen(path) > PATH_SIZE_MAX))
		return -E2BIG;
	if ((!old && tree->count == TREE_ATTRIBUTES_MAX) ||
	    tree->bytes - freed + text_size(value) + (old ? 0 : strlen(path)) > TREE_BYTES_MAX)
		return -ENOSPC;
	if (!old)
		insert(tree, index, path);
	change(tree, index, value, moment);
	return 0;
}

int tree_remove(struct tree *tree, const char *path, struct moment moment)
{
	size_t index = tree_seek(tree, path);

	if (moment.time_ns < tree->latest_ns)
		return -ERANGE;
	while (index < tree->count && path_is_within(tree->all[index]->path, path))
		change(tree, index, (struct value){0}, moment);
	return 0;
}

void tree_restore(struct tree *tree, const char *path, struct value value, struct moment since)
{
	size_t index = tree_seek(tree, path);

	if (!found_at(tree, index, path))
		assign(tree, insert(tree, index, path), value, since);
}
