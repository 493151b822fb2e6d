/*
 * A PCRE2 pattern, with limits on the work and the memory of a match. One thread uses it at a time.
 */
#pragma once

#include <stdbool.h>

#include "base/buffer.h"

struct regex;

/* NULL if the text is wrong, with the reason added to `why`. */
struct regex *regex_new(const char *text, struct buffer *why);
void regex_free(struct regex *pattern);
/* Groups are numbered from 1. One that has no name gives "". Several may have the same. */
size_t regex_group_count(const struct regex *pattern);
const char *regex_group_name(const struct regex *pattern, size_t group);
bool regex_has_group(const struct regex *pattern, const char *name);
/*
 * Searches from `*offset`, and moves that past the match, which is never empty unless it is the
 * first. Returns 1, 0 if there is none, or -ELOOP at a limit.
 */
int regex_find(struct regex *pattern, const char *line, size_t length, size_t *offset);
/* Adds what a group took in the last match, while its line lasts. False if it took no part. */
bool regex_add_group(const struct regex *pattern, size_t group, struct buffer *out);
/* The same for all the groups of a name, separated by slashes. */
bool regex_add_named(const struct regex *pattern, const char *name, struct buffer *out);
