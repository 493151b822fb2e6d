/*
 * Opening what a plain user controls, in a process that may be root: such a user could put a link
 * there, to have root read or change something else. Each function returns a descriptor that closes
 * on exec, or a negative errno, and logs nothing.
 */
#pragma once

#include <sys/types.h>

/* For `rights`: no other user's link has been followed so far. */
#define OWN_RIGHTS 0

/* For lockstep's own files below a directory. It follows no link at all, and gives -ELOOP. */
int safe_open_beneath(int directory, const char *path, int flags);
/*
 * For a path that the user named. After following a plain user's link, root continues with that
 * user's rights, and records the user in `rights`. Pass the same `rights` to open anything below
 * the result.
 */
int safe_open(int directory, const char *path, int flags, uid_t *rights);
/* The same for a directory in which files will be changed: those rights must allow that too. */
int safe_open_to_change(const char *path);
