/*
 * A new mount namespace starts with a copy of every mount. Such a copy must not keep a file system
 * busy that the workload unmounts.
 */
#pragma once

#include <stdbool.h>

#include "base/buffer.h"
#include "base/strings.h"

/* What a tool needs of the host's mounts, beyond the system's own directories. */
struct mount_needs {
	struct strings paths; /* absolute, with no links in them */
	bool sees_all;        /* it reports on the mounted file systems, new ones too */
};

/* Adds a path that may be relative, or name a file that is still to be made. */
void mount_needs_add(struct mount_needs *needs, const char *path);
/*
 * Call this in a thread that has just unshared its mounts. It makes them follow the host's, and
 * detaches those that can't follow and aren't needed. On failure, the reason is added to `why`.
 */
int mounts_follow_host(const struct mount_needs *needs, struct buffer *why);
