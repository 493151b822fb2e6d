/* The path of an attribute: names separated by slashes, such as metrics/iostat/vda/w%2Fs. */
#pragma once

#include "expr/expr.h"

#define PATH_SIZE_MAX 1024

/* Adds a value as it is shown: text as it is, and nothing for a missing one. */
void value_add_text(struct buffer *out, struct value value);
/* Adds a value as one name, with slashes, percent signs and control characters percent-encoded. */
void path_add_name(struct buffer *out, struct value value);
/* Adds part of a path as a user typed it, for whom %util is as good as %25util. */
void path_add_typed(struct buffer *out, const char *text, size_t size);
/* Whether `path` is `top`, or lies below it. */
bool path_is_within(const char *path, const char *top);
/* Whether a glob matches the path, or one above it. A * stays within one name. */
bool path_matches(const char *glob, const char *path);
