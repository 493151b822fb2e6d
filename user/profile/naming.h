/* Turns a sample into a stack of names. */
#pragma once

#include "profile/rings.h"
#include "profile/spaces.h"

/* Start from {.spaces, .writer, .add, .context}. */
struct naming {
	struct spaces *spaces;
	struct stack_writer *writer;
	void (*add)(void *context, const struct stack_sample *sample);
	void *context;
	size_t deferred_bytes, held_bytes, spared_bytes;
	ARRAY(struct space *) deferring;
	struct buffer kallsyms;
	struct symbols kernel;
	struct kernel_name *kernel_names; /* one for each of those */
};

/* It takes as long as some thousand samples, so it is best done before the workload starts. */
void naming_read_kernel(struct naming *naming);
/*
 * Adds it; or defers it, if the helper must be asked; or holds it, if it has JIT code with no name
 * yet. Java writes its names only as it exits.
 */
void naming_take(struct naming *naming, struct space *space, const struct ring_sample *sample);
/* Keeps a stranger's as it is. */
void naming_spare(struct naming *naming, struct space *space, const struct ring_sample *sample);
/* Takes those if the process is followed by now, or drops them. Returns how many it took. */
int64_t naming_end_spared(struct naming *naming, struct space *space);
/* Asks the helper once, and tries the deferred again. Returns whether any are left. */
bool naming_retry(struct naming *naming);
/* Adds all that a space has deferred or holds, with whatever names there are by now. */
void naming_release(struct naming *naming, struct space *space);
void naming_free(struct naming *naming);
