/* The files that processes have mapped, and what the helper has said of each so far. */
#pragma once

#include "event/stacks.h"
#include "profile/helper.h"
#include "profile/roots.h"

#define NO_NAME UINT32_MAX

/* As the kernel names a mapped file. */
struct file_origin {
	uint32_t major, minor;
	uint64_t inode, generation;
	const char *path;
};

/* Executable memory. */
struct mapping {
	uint64_t begin, end, offset;
	int64_t mapped_ns;
	struct code_file *file; /* NULL for memory of no file, where a JIT compiler's code is */
	bool is_checked;
	unsigned version; /* of the file, once checked; 0 if that can't be had */
};

/* Start from {.writer}, and start the helper. */
struct code_files {
	struct stack_writer *writer;
	struct helper helper;
	struct map places;
	ARRAY(struct code_file *) all;
	struct code_file *slots[HELPER_SLOTS];
	size_t next_slot, code_count;
	int64_t copied_bytes;
	ARRAY(struct wish) wishes; /* for the next fetch */
};

/* NULL if the path is of no file. It is not opened yet. */
struct code_file *code_files_find(struct code_files *files, const struct file_origin *origin);
/* Finds the file, the first time that a mapping is met. */
void code_files_check(struct code_files *files, struct mapping *mapping,
		      const struct relatives *relatives);
/*
 * Returns the number of the function's name, and gives its rule if there is one. It returns NO_NAME
 * if the helper must be asked, and notes that if there is room.
 */
uint32_t code_files_describe(struct code_files *files, const struct mapping *mapping,
			     uint64_t address, struct frame_rule *rule);
/* Asks for all at once, since on a busy machine each reply may wait long for a CPU. */
void code_files_fetch(struct code_files *files);
void code_files_free(struct code_files *files);
