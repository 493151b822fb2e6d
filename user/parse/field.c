#include "parse/field.h"

#include <fnmatch.h>
#include <stdio.h>
#include <string.h>

#include "base/number.h"
#include "quantity/unit.h"

/* For a word that has just been split off, this is several times as fast as strcmp(). */
static bool is_same(const char *one, const char *other)
{
	for (; *one == *other; one++, other++)
		if (!*one)
			return true;
	return false;
}

static bool is_named(const struct field *field, const char *instance, const char *name)
{
	return is_same(field->name, name) && is_same(field->instance, instance);
}

/* A key that is new gets the next place if it may be added, and otherwise -1. */
static ssize_t place_in(struct map *map, const char *key, size_t next, bool may_add)
{
	return may_add ? (ssize_t)map_place(map, key, next) : map_get(map, key);
}

/* By name first: a scrape lists a name's instances together, so their map stays in the cache. */
static ssize_t place_of(struct fields *fields, const char *instance, const char *name, bool may_add)
{
	ssize_t first = place_in(&fields->names, name, fields->count, may_add);

	if (first < 0 || (size_t)first == fields->count ||
	    is_same(fields->at[first]->instance, instance))
		return first;
	return place_in(&fields->at[first]->namesakes, instance, fields->count, may_add);
}

static struct field *find_or_add(struct fields *fields, const char *instance, const char *name)
{
	struct field *field;
	ssize_t place;
	char *text;

	if (!*name || strlen(name) > FIELD_NAME_MAX || strlen(instance) > FIELD_NAME_MAX)
		return NULL;
	place = place_of(fields, instance, name, !fields->is_closed && fields->count < FIELDS_MAX);
	if (place < (ssize_t)fields->count)
		return place < 0 ? NULL : fields->at[place];
	field = xcalloc(1, sizeof(*field) + strlen(instance) + strlen(name) + 2);
	field->instance = (char *)(field + 1);
	text = stpcpy((char *)(field + 1), instance) + 1;
	stpcpy(text, name);
	field->name = text;
	return *ARRAY_ADD(*fields, field);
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
	size_t count = fields->count;

	map_free(&fields->names);
	fields->last = NULL;
	fields->count = 0;
	for (size_t i = 0; i < count; i++) {
		struct field *field = fields->at[i];

		field->follower = NULL;
		map_free(&field->namesakes);
		if (!is_done || is_done(context, field)) {
			free(field);
			continue;
		}
		place_of(fields, field->instance, field->name, true);
		fields->at[fields->count++] = field;
	}
}

void fields_free(struct fields *fields)
{
	fields_sweep(fields, NULL, NULL);
	free(fields->at);
	*fields = (struct fields){0};
}

static bool matches(const char *globs, const char *name)
{
	for (const char *at = globs; *at; at += *at == '|') {
		size_t length = strcspn(at, "|");
		char glob[64] = "";

		memcpy(glob, at, length < sizeof(glob) ? length : sizeof(glob) - 1);
		if (fnmatch(glob, name, 0) == 0)
			return true;
		at += length;
	}
	return false;
}

const struct meaning *meaning_find(const struct meaning *table, const char *name)
{
	while (table->names && !matches(table->names, name))
		table++;
	return table;
}

bool field_is_among(const char *globs, const char *instance, const char *name)
{
	char whole[2 * FIELD_NAME_MAX + 2];

	snprintf(whole, sizeof(whole), "%s.%s", instance, name);
	return matches(globs, name) || (*instance && matches(globs, whole));
}

void field_describe(struct field *field, const struct meaning *meaning)
{
	const char *unit = meaning->unit ?: "";

	*(char *)mempcpy(field->unit, unit, strnlen(unit, sizeof(field->unit) - 1)) = '\0';
	field->kind = meaning->kind;
	field->traits = meaning->traits;
	field->unit_bytes = unit_in_bytes(field->unit);
	field->described = true;
}

void field_trace(struct field *field, const struct origin *table, const char *instance,
		 const char *name)
{
	char key[2 * FIELD_NAME_MAX + 2];

	snprintf(key, sizeof(key), "%s %s", instance, name);
	while (table->names && !matches(table->names, key))
		table++;
	field->files = table->files;
	field->traits |=
		table->traits & (field->kind == KIND_RATE ? ~0U : ~(unsigned)TRAIT_BY_UPTIME);
}

const char *kind_name(enum kind kind)
{
	static const char *const names[] = {"gauge", "rate", "count", "total"};

	return names[kind];
}
