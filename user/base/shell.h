/* As much of the shell's syntax as it takes to run a simple command without a shell. */
#pragma once

#include <stdbool.h>

#include "base/strings.h"

/*
 * Splits a command line into words, with quotes removed. Returns 1 when the words are all there is
 * to it, 0 when it needs a shell (operators then appear as words of their own, and expansions as
 * they were typed), and -EINVAL for an unclosed quote.
 */
int shell_split(const char *line, struct strings *words);
/* Whether a word from shell_split() is one of | & ; < > ( ). */
bool shell_is_operator(const char *word);
/* Whether a word has the form NAME=VALUE. */
bool shell_is_assignment(const char *word);
/* A line that a shell would split into these words. The caller frees it. */
char *shell_join(const struct strings *words);
/* Where execvp() would find a program, or NULL. The caller frees it. */
char *shell_which(const char *program);
