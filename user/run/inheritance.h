/*
 * What the user's commands would inherit if lockstep were not there: signals, limits, scheduling,
 * closed descriptors and the environment. It is noted once, and given back just before their exec.
 */
#pragma once

#include "base/user.h"

/* Before lockstep changes anything about its own process. */
void inheritance_note(void);
/* Finds a program as a command that runs as this user will. Returns its path, or NULL. */
char *inheritance_which(const struct user *user, const char *program);
/* The value that such a command will find, or NULL. */
const char *inheritance_variable(const struct user *user, const char *name);
/* In a child that is about to exec: also becomes the user. Logs why it fails. */
int inheritance_restore(const struct user *user);
