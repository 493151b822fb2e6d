/*
 * When a process reaps a child, Linux adds all the child's I/O to the parent's. The tools don't
 * report parents, so this infers them from the amounts: it looks for a jump in one process's I/O
 * that equals the total of another that has just ended.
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
