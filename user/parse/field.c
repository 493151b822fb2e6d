#include "parse/field.h"

#include <fnmatch.h>
#include <string.h>

#include "base/number.h"

static bool is_named(const struct field *field, const char *instance, const char *name)
{
	return strcmp(field->name, name) == 0 && strcmp(field->instance, instance) == 0;
}

/* Where the field is, or will be. Its key starts with a length, so that no two are alike. */
static size_t claim_index(struct fields *fields, const char *instance, const char *name,
			  size_t next)
{
	char key[2 * FIELD_NAME_MAX + 8];
	ssize_t index;

	snprintf(key, sizeof(key), "%zu %s%s", strlen(instance), instance, name);
	index = map_get(&fields->indexes, key);
	if (index < 0 && next < FIELDS_MAX)
		map_set(&fields->indexes, key, next);
	return index < 0 ? next : (size_t)index;
}

static struct field *find_or_add(struct fields *fields, const char *instance, const char *name)
{
	struct field *field;
	size_t index;
	char *text;

	if (!*name || strlen(name) > FIELD_NAME_MAX || strlen(instance) > FIELD_NAME_MAX)
		return NULL;
	index = claim_index(fields, instance, name, fields->is_closed ? FIELDS_MAX : fields->count);
	if (index < fields->count || index == FIELDS_MAX)
		return index < fields->count ? fields->at[index] : NULL;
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
	size_t kept = 0;

	fields->last = NULL;
	map_free(&fields->indexes);
	for (size_t i = 0; i < fields->count; i++) {
		struct field *field = fields->at[i];

		field->follower = NULL;
		if (!is_done || is_done(context, field))
			free(field);
		else
			fields->at[claim_index(fields, field->instance, field->name, kept++)] =
				field;
	}
	fields->count = kept;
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
