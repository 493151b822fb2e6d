/* What a command of the trials depends on besides its words: files, libraries and variables. */
#pragma once

#include <stdint.h>

#include "base/strings.h"
#include "base/user.h"

/*
 * A program or a file that the line names and does not redirect to, or a shared library of such a
 * program, that has changed since then. The caller frees it. `line` may be NULL.
 */
char *depends_find_changed(const char *line, const struct user *user, int64_t since_ns);
/* Adds NAME=VALUE for each variable that the line expands, or that steers the loader. */
void depends_add_variables(const char *line, const struct user *user, struct strings *variables);
