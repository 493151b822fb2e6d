/* For sources that read the attributes of devices: small files that hold one value each. */
#pragma once

#include "preset/source.h"

/* The one word of `args`, or `usual`. NULL if there are more, with the reason added to `why`. */
const char *sysfs_directory(const struct strings *argv, const char *usual, struct buffer *why);
/* Adds the paths below a directory that match a pattern, in the order of their numbers. */
void sysfs_find(const char *directory, const char *pattern, struct strings *paths);
/* The first line of an attribute, for the caller to free. NULL if it is missing or empty. */
char *sysfs_text(const struct source_io *io, const char *directory, const char *name);
/* NAN unless the attribute is a whole number. The reason is then added to `why`, if given. */
double sysfs_number(const struct source_io *io, const char *directory, const char *name,
		    struct buffer *why);
