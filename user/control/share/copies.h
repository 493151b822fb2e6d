/*
 * One collector's copies of the shared reading. They lie on a tmpfs, and are bound over the real
 * files in the collector's own mount namespace. Only descriptors keep the tmpfs and the namespace
 * alive, so both vanish with lockstep and the collector, even after a crash.
 */
#pragma once

#include "base/buffer.h"
#include "control/share/mounts.h"
#include "control/share/share.h"

struct copies;

/*
 * Makes and fills copies of the files of these kinds. The share must outlive them. On failure,
 * returns NULL and adds the reason to `why`.
 */
struct copies *copies_new(const struct share *share, unsigned kinds,
			  const struct mount_needs *needs, struct buffer *why);
/* The same in plain memory, for a source that lockstep reads by itself. That needs no privilege. */
struct copies *copies_new_in_memory(const struct share *share, unsigned kinds);
void copies_free(struct copies *copies);
/* The kinds that it has copies of. */
unsigned copies_kinds(const struct copies *copies);
/* The directory that they are in, for the observer; -1 for those in plain memory. */
int copies_directory(const struct copies *copies);
/* Whether copies_enter() needs this descriptor. */
bool copies_need_fd(const struct copies *copies, int fd);

/* Adds the bytes of a copy in plain memory. Returns false if there is none of this file. */
bool copies_add_bytes(const struct copies *copies, const char *path, struct buffer *out);
/* Moves the calling process, which must have one thread, into the namespace. */
int copies_enter(const struct copies *copies);
/* Writes the latest reading to them, with no allocation. */
int copies_refresh(struct copies *copies);
