/* Loads bpf/tasks.bpf.c, and passes on its records with lockstep's own clock. */
#pragma once

#include <sys/types.h>

#include "base/buffer.h"
#include "tasks/owners.h"
#include "tasks/tracker.h"

struct probe;

/* Returns NULL, with the reason in `why`, if this kernel or this user can't. */
struct probe *probe_load(bool wants_arguments, struct buffer *why);
/*
 * Starts afresh, and attaches the first time. From now on, the records go to the tracker, within
 * probe_flush() and probe_catch_up().
 */
int probe_begin(struct probe *probe, const struct owned *owned, struct tracker *tracker);
/* Switches it off, and leaves it attached. */
void probe_stop(struct probe *probe);
/* Readable when the ring fills. */
int probe_fd(const struct probe *probe);
/* Takes all records, and flushes the tracker; with `cuts`, at the end of a slice. */
void probe_flush(struct probe *probe, bool cuts);
/* Only gives the tracker what the ring has. */
void probe_catch_up(struct probe *probe);
void probe_free(struct probe *probe);
