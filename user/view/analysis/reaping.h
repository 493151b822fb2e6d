/*
 * When a process reaps a child, Linux adds all the child's I/O to the parent's. The tools don't say
 * who is whose parent, so this tells it from the amounts: a jump in one process's I/O that is as
 * large as all that another did before it was last seen.
 */
#pragma once

#include "view/analysis/model.h"

struct io_process {
	const struct series *io;
	const struct series *cpu; /* or NULL */
	const char *name;
	double factor;    /* to bytes */
	bool is_lockstep; /* whose I/O is in no sum */
};

struct io_processes {
	ARRAY_MEMBERS(struct io_process);
};

/* Bytes to add to a process's I/O in one sample; negative for those that are not its own. */
struct credit {
	const struct series *process;
	bool is_to_children; /* to some that were never seen, instead */
	size_t sample;
	double bytes;
};

struct credits {
	ARRAY_MEMBERS(struct credit);
};

/* The processes are of one collector. The caller frees `at`. */
struct credits reaping_find_credits(const struct analysis_run *run,
				    const struct io_processes *processes);
