/*
 * A list of numbers that only grows. All but the last few go to a temporary file, so that memory
 * does not grow with a run's length.
 */
#pragma once

#include <sys/types.h>

#include "base/array.h"

/* The file that many lists share. A zeroed struct has none yet. */
struct spill {
	int fd;
	off_t size;
};

struct numbers {
	ARRAY_MEMBERS(double);
};

/* Start from {.spill}. */
struct values {
	struct spill *spill;
	size_t count;
	ARRAY(struct values_block) blocks;
	struct numbers tail;
};

void values_add(struct values *values, double value);
/* Adds NAN up to the index, which is past the last, and then the value. */
void values_put(struct values *values, size_t index, double value);
/* All of them, for the caller to free. */
double *values_read(const struct values *values);
void values_free(struct values *values);
void spill_close(struct spill *spill);
