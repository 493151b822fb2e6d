/*
 * An option is declared once, in a table. The command line, the config file, the help and the
 * stored config all work from that declaration.
 */
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#include "base/buffer.h"

enum option_kind {
	OPTION_SWITCH,   /* bool */
	OPTION_TEXT,     /* char *, NULL until set */
	OPTION_LIST,     /* struct strings: one more item each time it is given */
	OPTION_CHOICE,   /* int: an index into the words of `argument`, which are separated by | */
	OPTION_INTEGER,  /* int64_t, within the bounds */
	OPTION_DURATION, /* int64_t nanoseconds, within the bounds */
	OPTION_SIZE,     /* int64_t bytes, within the bounds */
};

/* A table ends with an entry that has no name. */
struct option_spec {
	const char *name;
	char letter;
	enum option_kind kind;
	const char *argument; /* as the help shows it; NULL for a switch */
	size_t offset;        /* of the field, in the struct that the table fills */
	const char *help;
	const char *initial; /* the default, as a user would type it; NULL leaves the field zero */
	int64_t least;
	int64_t most; /* 0 is no bound */
};

/* The functions take a NULL-terminated list of tables that all fill one struct. */
typedef const struct option_spec *const *option_tables;

void options_init(option_tables tables, void *target);
void options_free(option_tables tables, void *target);
/* Ignores letter case, and takes _ and a space for -. */
const struct option_spec *options_find(option_tables tables, const char *name);
/* The name that a misspelt one probably meant, or NULL. */
const char *options_nearest(option_tables tables, const char *name);
/* Sets the field. On failure, returns -EINVAL and adds the reason to `why`. */
int option_set(const struct option_spec *spec, void *target, const char *text, struct buffer *why);
/* Adds the field as a user would type it. Returns false, adding nothing, if it is not set. */
bool option_show(const struct option_spec *spec, const void *target, struct buffer *out);
