#include "parse/field.h"

#include <fnmatch.h>
#include <string.h>

#include "base/memory.h"
#include "base/number.h"

/* FNV-1a. */
static uint64_t hash_text(uint64_t hash, const char *text)
{
	do
		hash = (hash ^ (unsigned char)*text) * 0x100000001b3;
	while (*text++);
	return hash;
}

static struct field **bucket(const struct fields *fields, const char *instance, const char *name)
{
	uint64_t hash = hash_text(hash_text(0xcbf29ce484222325, instance), name);

	return &fields->buckets[(hash ^ hash >> 32) & (fields->bucket_count - 1)];
}

static void link_field(struct fields *fields, struct field *field)
{
	struct field **head = bucket(fields, field->instance, field->name);

	field->chain = *head;
	*head = field;
}

static void grow(struct fields *fields)
{
	AUTO_FREE struct field **old = fields->buckets;
	size_t old_count = fields->bucket_count;

	fields->bucket_count = old_count ? 2 * old_count : 64;
	fields->buckets = xcalloc(fields->bucket_count, sizeof(*fields->buckets));
	for (size_t i = 0; i < old_count; i++) {
		for (struct field *field = old[i], *next; field; field = next) {
			next = field->chain;
			link_field(fields, field);
		}
	}
}

static bool is_named(const struct field *field, const char *instance, const char *name)
{
	return strcmp(field->name, name) == 0 && strcmp(field->instance, instance) == 0;
}

static struct field *find_or_add(struct fields *fields, const char *instance, const char *name)
{
	struct field *field;
	char *text;

	if (fields->count >= fields->bucket_count)
		grow(fields);
	for (field = *bucket(fields, instance, name); field; field = field->chain)
		if (is_named(field, instance, name))
			return field;
	if (fields->count >= FIELDS_MAX || !*name || strlen(name) > FIELD_NAME_MAX ||
	    strlen(instance) > FIELD_NAME_MAX)
		return NULL;
	field = xcalloc(1, sizeof(*field) + strlen(instance) + strlen(name) + 2);
	field->instance = (char *)(field + 1);
	text = stpcpy((char *)(field + 1), instance) + 1;
	stpcpy(text, name);
	field->name = text;
	link_field(fields, field);
	fields->count++;
	return field;
}

struct field *fields_get(struct fields *fields, const char *instance, const char *name)
{
	/* Tools print their fields in the same order each time. */
	struct field *field = fields->last ? fields->last->follower : NULL;

	if (!field || !is_named(field, instance, name))
		field = find_or_add(fields, instance, name);
	if (fields->last)
		fields->last->follower = field;
	fields->last = field;
	return field;
}

void fields_sweep(struct fields *fields, bool (*is_done)(void *context, struct field *field),
		  void *context)
{
	fields->last = NULL;
	for (size_t i = 0; i < fields->bucket_count; i++) {
		for (struct field **link = &fields->buckets[i], *field; (field = *link);) {
			field->follower = NULL;
			if (is_done && !is_done(context, field)) {
				link = &field->chain;
				continue;
			}
			*link = field->chain;
			fields->count--;
			free(field);
		}
	}
}

void fields_free(struct fields *fields)
{
	fields_sweep(fields, NULL, NULL);
	free(fields->buckets);
	*fields = (struct fields){0};
}

const struct meaning *meaning_find(const struct meaning *table, const char *name)
{
	for (; table->names; table++) {
		for (const char *at = table->names; *at; at += *at == '|') {
			size_t length = strcspn(at, "|");
			char glob[64] = "";

			memcpy(glob, at, length < sizeof(glob) ? length : sizeof(glob) - 1);
			if (fnmatch(glob, name, 0) == 0)
				return table;
			at += length;
		}
	}
	return table;
}

/* The tools that write kB, KB and MB mean powers of 1024. */
static double bytes_in(const char *unit)
{
	static const char *const sizes[] = {"B",   "B",  "KiB", "kB", "MiB", "MB",
					    "GiB", "GB", "TiB", "TB", "PiB", "PB"};
	size_t length = strcspn(unit, "/");

	if (length == 2 && strncmp(unit, "KB", 2) == 0)
		return 1024;
	for (size_t i = 0; i < COUNT_OF(sizes); i++)
		if (strlen(sizes[i]) == length && strncmp(unit, sizes[i], length) == 0)
			return (double)(INT64_C(1) << (10 * (i / 2)));
	return 0;
}

void field_describe(struct field *field, const struct meaning *meaning)
{
	snprintf(field->unit, sizeof(field->unit), "%s", meaning->unit ? meaning->unit : "");
	field->kind = meaning->kind;
	field->traits = meaning->traits;
	field->unit_bytes = bytes_in(field->unit);
	field->described = true;
}

const char *kind_name(enum kind kind)
{
	static const char *const names[] = {"gauge", "rate", "count", "total"};

	return names[kind];
}
