/* The quantities that one collector reports, each kept once and found by its names. */
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#include "base/array.h"
#include "base/map.h"

#define FIELDS_MAX (1 << 20)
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
	TRAIT_THOUSANDS =
		8, /* its suffixes, but Ki and its kin, are powers of 1000 though it counts bytes */
	TRAIT_RELATIVE = 16,  /* its suffixes multiply its unit by 1024: 2K of KB are 2 MB */
	TRAIT_BY_UPTIME = 32, /* divided by an interval that was taken from /proc/uptime */
	TRAIT_RUN_QUEUE = 64, /* it counts the tasks that are runnable */
	/* The tool rereads its file only once the clock's second has changed, or more rarely. */
	TRAIT_CACHED_A_SECOND = 128,
	TRAIT_CACHED_LONGER = 256,
	TRAIT_LABEL = 512, /* a number that names something, such as a CPU: it gets no statistics */
	TRAIT_DECLARED_UNIT = 1024, /* the user gave its unit, so none is guessed */
};

/*
 * The units and kinds of a tool's columns. A table ends with a default entry, which has no names.
 */
struct meaning {
	const char *names; /* globs, separated by | */
	const char *unit;
	enum kind kind;
	unsigned traits;
};

/* The file from which a tool gets a value. A table ends with a default entry, as for meanings. */
struct origin {
	const char *names; /* globs for "INSTANCE NAME", separated by | */
	unsigned files;    /* a set of enum counter_file, of which it reads one; 0 if not known */
	unsigned traits;
};

struct field {
	const char *instance; /* "" if it has none */
	const char *name;
	char unit[32];
	enum kind kind;
	unsigned traits;
	unsigned files;    /* as in its origin */
	double unit_bytes; /* 0 unless the unit is a size */
	bool described;
	void *owner;   /* for whoever reads the records */
	double before; /* theirs too, with the next: a value from before there is an owner */
	int64_t before_ns;

	int64_t record; /* the serial number of the last record that held it */
	/*
	 * How its last value was written, which helps to tell whether a log's last value was cut
	 * short.
	 */
	size_t end_column;
	int decimals;
	bool had_suffix;
	/* For the generic parser. */
	bool had_bare_number; /* other than zero */
	bool unit_was_printed;

	struct field *follower; /* that came after it the last time */
	struct map namesakes;   /* in the first of a name: the others' places, by instance */
};

/* A zeroed struct is empty. It must not move. */
struct fields {
	ARRAY_MEMBERS(struct field *);
	struct map names; /* the place of the first field of each name */
	struct field *last;
	int64_t records;
	bool is_closed; /* its owner wants no more */
};

/* Adds the field if it is new. NULL past a limit, or if the name is empty. */
struct field *fields_get(struct fields *fields, const char *instance, const char *name);
/* Frees the fields for which `is_done` says so. */
void fields_sweep(struct fields *fields, bool (*is_done)(void *context, struct field *field),
		  void *context);
void fields_free(struct fields *fields);

const struct meaning *meaning_find(const struct meaning *table, const char *name);
/* Whether one of the globs, which are separated by |, matches NAME or INSTANCE.NAME. */
bool field_is_among(const char *globs, const char *instance, const char *name);
void field_describe(struct field *field, const struct meaning *meaning);
/* After field_describe(). */
void field_trace(struct field *field, const struct origin *table, const char *instance,
		 const char *name);
const char *kind_name(enum kind kind);

/* Whether a value is about the window that ends at its sample, and not about that instant. */
static inline bool kind_has_window(enum kind kind)
{
	return kind == KIND_RATE || kind == KIND_COUNT;
}
