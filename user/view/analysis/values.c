#include "view/analysis/values.h"

#include <errno.h>
#include <math.h>
#include <stdbool.h>

#include "base/file.h"
#include "base/log.h"

#define BLOCK_VALUES 512
#define BLOCK_BYTES (BLOCK_VALUES * sizeof(double))
/* Most of the kernel's counters stand still, and such a block needs no room in the file. */
#define ALL_THE_SAME (-1)

struct values_block {
	off_t offset;
	double first;
};

/* The file stands in for memory, so a failure ends the program, as running out of memory does. */
static void give_up(int error)
{
	log_line("can't keep a long run's values in a temporary file in %s: %s; set TMPDIR to a "
		 "directory with room",
		 file_temporary_directory(), strerror(-error));
	exit(EXIT_FAILURE);
}

static off_t spill_block(struct spill *spill, const double *block)
{
	int error;

	if (spill->size == 0)
		spill->fd = file_create_temporary();
	error = spill->fd < 0 ? spill->fd : file_write_all(spill->fd, block, BLOCK_BYTES);
	if (error < 0)
		give_up(error);
	spill->size += (off_t)BLOCK_BYTES;
	return spill->size - (off_t)BLOCK_BYTES;
}

static bool are_all_the_same(const double *block)
{
	for (size_t i = 1; i < BLOCK_VALUES; i++)
		if (block[i] != block[0] && !(isnan(block[i]) && isnan(block[0])))
			return false;
	return true;
}

static void close_block(struct values *values)
{
	const double *block = values->tail.at;

	ARRAY_ADD(values->blocks,
		  {are_all_the_same(block) ? ALL_THE_SAME : spill_block(values->spill, block),
		   block[0]});
	values->tail.count = 0;
}

void values_add(struct values *values, double value)
{
	ARRAY_ADD(values->tail, value);
	values->count++;
	if (values->tail.count == BLOCK_VALUES)
		close_block(values);
}

void values_put(struct values *values, size_t index, double value)
{
	while (values->count < index)
		values_add(values, NAN);
	values_add(values, value);
}

double *values_read(const struct values *values)
{
	double *all = xreallocarray(NULL, values->count + 1, sizeof(*all)), *next = all;

	ARRAY_EACH (block, values->blocks) {
		if (block->offset == ALL_THE_SAME)
			for (size_t i = 0; i < BLOCK_VALUES; i++)
				next[i] = block->first;
		else if (pread(values->spill->fd, next, BLOCK_BYTES, block->offset) != BLOCK_BYTES)
			give_up(-EIO);
		next += BLOCK_VALUES;
	}
	ARRAY_EACH (value, values->tail)
		*next++ = *value;
	return all;
}

void values_free(struct values *values)
{
	free(values->blocks.at);
	free(values->tail.at);
	*values = (struct values){.spill = values->spill};
}

void spill_close(struct spill *spill)
{
	if (spill->size > 0)
		close(spill->fd);
	*spill = (struct spill){0};
}
