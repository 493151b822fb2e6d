#include "read/state/attributes.h"

#include <errno.h>
#include <string.h>

#include "base/array.h"
#include "read/state/path.h"

struct attributes {
	ARRAY_MEMBERS(struct attribute *);
	size_t bytes; /* of paths and texts */
	int64_t latest_ns;
	attributes_observer *observe;
	void *context;
};

struct attributes *attributes_new(attributes_observer *observe, void *context)
{
	struct attributes *attributes = xcalloc(1, sizeof(*attributes));

	*attributes =
		(struct attributes){.latest_ns = INT64_MIN, .observe = observe, .context = context};
	return attributes;
}

static size_t text_size(struct value value)
{
	return value.kind == VALUE_TEXT ? value.size : 0;
}

static void free_text(struct value value)
{
	if (value.kind == VALUE_TEXT)
		free((char *)value.text);
}

/* The new text may point into the old. */
static void assign(struct attributes *attributes, struct attribute *attribute, struct value value,
		   struct moment moment)
{
	char *text = value.kind == VALUE_TEXT ? xcalloc(1, value.size + 1) : NULL;

	if (text && value.size > 0)
		memcpy(text, value.text, value.size);
	attributes->bytes += text_size(value) - text_size(attribute->value);
	free_text(attribute->value);
	attribute->value = value;
	if (text)
		attribute->value.text = text;
	attribute->since = moment;
}

void attributes_free(struct attributes *attributes)
{
	if (!attributes)
		return;
	for (size_t i = 0; i < attributes->count; i++) {
		free_text(attributes->at[i]->value);
		free(attributes->at[i]);
	}
	free(attributes->at);
	free(attributes);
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

size_t attributes_seek(const struct attributes *attributes, const char *path)
{
	return FIRST_WHERE(i, attributes->count, compare_paths(attributes->at[i]->path, path) >= 0);
}

struct attribute *attributes_at(const struct attributes *attributes, size_t index)
{
	return index < attributes->count ? attributes->at[index] : NULL;
}

static struct attribute *found_at(const struct attributes *attributes, size_t index,
				  const char *path)
{
	return index < attributes->count && strcmp(attributes->at[index]->path, path) == 0
		       ? attributes->at[index]
		       : NULL;
}

struct attribute *attributes_find(const struct attributes *attributes, const char *path)
{
	return found_at(attributes, attributes_seek(attributes, path), path);
}

struct value attributes_get(const struct attributes *attributes, const char *path)
{
	const struct attribute *attribute = attributes_find(attributes, path);

	return attribute ? attribute->value : (struct value){0};
}

static struct attribute *insert(struct attributes *attributes, size_t index, const char *path)
{
	size_t length = strlen(path);
	struct attribute *attribute = xcalloc(1, sizeof(*attribute) + length + 1);

	memcpy(attribute->path, path, length + 1);
	ARRAY_RESERVE(*attributes, attributes->count + 1);
	memmove(attributes->at + index + 1, attributes->at + index,
		(attributes->count++ - index) * sizeof(attribute));
	attributes->bytes += length;
	return attributes->at[index] = attribute;
}

static void change(struct attributes *attributes, size_t index, struct value value,
		   struct moment moment)
{
	struct attribute *attribute = attributes->at[index];

	attributes->latest_ns = moment.time_ns;
	if (attributes->observe)
		attributes->observe(attributes->context, attribute, value, moment);
	assign(attributes, attribute, value, moment);
	if (value.kind != VALUE_MISSING)
		return;
	ARRAY_REMOVE(*attributes, index);
	attributes->bytes -= strlen(attribute->path);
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

int attributes_set(struct attributes *attributes, const char *path, struct value value,
		   struct moment moment)
{
	size_t index = attributes_seek(attributes, path);
	const struct attribute *old = found_at(attributes, index, path);
	size_t freed = old ? text_size(old->value) : 0;

	if (moment.time_ns < attributes->latest_ns)
		return -ERANGE;
	if (old ? is_same(old->value, value) : value.kind == VALUE_MISSING)
		return 0;
	if (text_size(value) > ATTRIBUTE_TEXT_MAX || (!old && strlen(path) > PATH_SIZE_MAX))
		return -E2BIG;
	if ((!old && attributes->count == ATTRIBUTES_MAX) ||
	    attributes->bytes - freed + text_size(value) + (old ? 0 : strlen(path)) >
		    ATTRIBUTES_BYTES_MAX)
		return -ENOSPC;
	if (!old)
		insert(attributes, index, path);
	change(attributes, index, value, moment);
	return 0;
}

int attributes_remove(struct attributes *attributes, const char *path, struct moment moment)
{
	size_t index = attributes_seek(attributes, path);

	if (moment.time_ns < attributes->latest_ns)
		return -ERANGE;
	while (index < attributes->count && path_is_within(attributes->at[index]->path, path))
		change(attributes, index, (struct value){0}, moment);
	return 0;
}

void attributes_restore(struct attributes *attributes, const char *path, struct value value,
			struct moment since)
{
	size_t index = attributes_seek(attributes, path);

	if (!found_at(attributes, index, path))
		assign(attributes, insert(attributes, index, path), value, since);
}
