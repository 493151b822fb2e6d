/* Each process's owner, name and executable memory, kept up by the kernel's records. */
#pragma once

#include <linux/perf_event.h>

#include "base/number_table.h"
#include "profile/files.h"
#include "profile/jit.h"
#include "tasks/owners.h"

struct space {
	struct numbered entry; /* its pid */
	pid_t parent;
	enum owner owner;
	char name[16];
	int64_t ended_ns; /* or 0. Its other threads, and its own last steps, may be sampled later
			   */
	bool has_mappings;
	ARRAY(struct mapping) mappings; /* in order, and apart */
	struct jit_map jit;
	/* For the caller: samples that wait for the helper, and those that wait for a JIT's names.
	 */
	struct buffer deferred, held;
	/* And a stranger's, since a server is known as one only from its first reply on. */
	struct buffer spared;
	int64_t strange_samples;
};

/* Start from {.files, .owned, .end, .context}. */
struct spaces {
	struct code_files *files;
	struct owned owned;
	/* Is called before a space's contents go. */
	void (*end)(void *context, struct space *space);
	void *context;
	struct number_table all;
};

/* One that was there before is looked up in /proc. */
struct space *spaces_meet(struct spaces *spaces, pid_t pid);
/* Takes any record but a sample. */
void spaces_take(struct spaces *spaces, const struct perf_event_header *record, int64_t time_ns);
struct relatives spaces_relatives(const struct spaces *spaces, const struct space *space);
/* NULL if it has no code there. */
struct mapping *spaces_find_mapping(struct spaces *spaces, struct space *space, uint64_t address);
/* Forgets those that had ended by then. */
void spaces_sweep(struct spaces *spaces, int64_t time_ns);
void spaces_free(struct spaces *spaces);
