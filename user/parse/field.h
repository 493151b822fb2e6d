/* The quantities that one collector reports, each kept once and found by its names. */
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#include "base/array.h"
#include "base/map.h"

#define FIELDS_MAX 131072
/* Of an instance or a name, in bytes. */
#define FIELD_NAME_MAX 255

enum kind {
	KIND_GAUGE, /* the level at the instant of the sample */
	KIND_RATE,  /* a mean over the window: per second, a share of it, or per request */
	KIND_COUNT, /* what happened within the window */
	KIND_TOTAL, /* a running total */
};

enum trait {
	TRAIT_NOMINAL = 1,     /* divided by the interval that the tool was given */
	TRAIT_ZERO_HIDDEN = 2, /* the tool leaves it out when it is zero */
	TRAIT_NO_NEGATIVE = 4, /* a negative value says that it is not available */
	TRAIT_THOUSANDS = 8,   /* its suffixes are powers of 1000 though it counts bytes */
	TRAIT_RELATIVE = 16,   /* its suffixes multiply its unit: 2K of KB are 2 MB */
};

/* What names stand for. A table ends with an entry that has no names, and is the default. */
struct meaning {
	const char *names; /* globs, parted by | */
	const char *unit;
	enum kind kind;
	unsigned traits;
};

struct field {
	const char *instance; /* "" if it has none */
	const char *name;
	char unit[32];
	enum kind kind;
	unsigned traits;
	double unit_bytes; /* 0 unless the unit is a size */
	bool described;
	void *owner; /* for whoever reads the records */

	int64_t record; /* the serial number of the last record that held it */
	/* How its last value was written, to tell whether a file's last one is cut. */
	size_t end_column;
	int decimals;
	bool had_suffix;

	struct field *follower; /* that came after it the last time */
};

/* A zeroed struct is empty. */
struct fields {
	ARRAY_MEMBERS(struct field *);
	struct map indexes;
	struct field *last;
	int64_t records;
};

/* Adds the field if it is new. NULL past a limit, or if the name is empty. */
struct field *fields_get(struct fields *fields, const char *instance, const char *name);
/* Frees the fields for which `is_done` says so. */
void fields_sweep(struct fields *fields, bool (*is_done)(void *context, struct field *field),
		  void *context);
void fields_free(struct fields *fields);

const struct meaning *meaning_find(const struct meaning *table, const char *name);
void field_describe(struct field *field, const struct meaning *meaning);
const char *kind_name(enum kind kind);
