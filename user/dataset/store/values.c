#include "dataset/store/values.h"

#include <math.h>
#include <pthread.h>

#include "base/file.h"
#include "base/log.h"
#include "base/number.h"

#define CHUNK_VALUES 4096
/* Over all the lists of a store. With thousands of them, their chunks are shorter. */
#define TAIL_VALUES_MAX (1 << 20)
#define MEMORY_BYTES_MAX (4 << 20)
/* A shorter run of one value is not worth a chunk of its own. */
#define REPEATS_LEAST 256

static bool are_the_same(double one, double other)
{
	return (union bits){.real = one}.integer == (union bits){.real = other}.integer;
}

static void add_same(struct values *values, double value, size_t end)
{
	struct chunk *last =
		values->chunks.count ? &values->chunks.at[values->chunks.count - 1] : NULL;

	if (last && last->block == SAME && are_the_same(last->same, value)) {
		last->end = (uint32_t)end;
		return;
	}
	/* Most of a churning run's columns have one chunk. */
	if (!last)
		values->chunks.at = xcalloc(values->chunks.capacity = 1, sizeof(*last));
	ARRAY_ADD(values->chunks, {(uint32_t)end, SAME, value});
}

static uint32_t add_block(struct store *store, const struct numbers *numbers)
{
	if (!store->blocks)
		store->blocks = block_store_new(-1);
	if (!store->has_file && block_store_bytes(store->blocks) > MEMORY_BYTES_MAX) {
		block_store_use_file(store->blocks, file_create_temporary());
		store->has_file = true;
	}
	block_store_add(store->blocks, (struct moment){0},
			&(struct buffer){(char *)numbers->at, numbers->count * sizeof(double), 0});
	return (uint32_t)block_store_count(store->blocks) - 1;
}

static void close_chunk(struct values *values)
{
	struct numbers *tail = &values->tail;
	size_t alike = 1;

	while (alike < tail->count && are_the_same(tail->at[alike], tail->at[0]))
		alike++;
	if (alike == tail->count)
		add_same(values, tail->at[0], values->count);
	else if (tail->count > 0)
		ARRAY_ADD(values->chunks,
			  {(uint32_t)values->count, add_block(values->store, tail), 0});
	tail->count = 0;
}

void store_flush(struct store *store)
{
	ARRAY_EACH (values, store->unflushed) {
		close_chunk(*values);
		free((*values)->tail.at);
		(*values)->tail = (struct numbers){0};
	}
	store->unflushed.count = store->room = 0;
}

void values_make_room(struct values *values)
{
	struct store *store = values->store;
	struct numbers *tail = &values->tail;

	if (tail->count == CHUNK_VALUES) {
		close_chunk(values);
		return;
	}
	if (store->room > TAIL_VALUES_MAX)
		store_flush(store);
	if (tail->capacity == 0)
		ARRAY_ADD(store->unflushed, values);
	store->room += tail->capacity ?: 8;
	tail->capacity += tail->capacity ?: 8;
	tail->at = xreallocarray(tail->at, tail->capacity, sizeof(*tail->at));
}

void values_repeat(struct values *values, double value, size_t count)
{
	if (count >= REPEATS_LEAST) {
		close_chunk(values);
		add_same(values, value, values->count += count);
		return;
	}
	while (count-- > 0)
		values_add(values, value);
}

void values_put_far(struct values *values, size_t index, double value)
{
	if (values->count == 0)
		values->first = (ssize_t)index;
	if ((ssize_t)index < values_end(values))
		return;
	values_repeat(values, NAN, index - (size_t)values_end(values));
	values_add(values, value);
}

static bool read_block(const struct block_store *blocks, uint32_t index, size_t count,
		       struct buffer *out)
{
	return blocks && index < block_store_count(blocks) &&
	       block_store_read(blocks, index, out) == 0 && out->size == count * sizeof(double);
}

/* The store stands in for memory, so a failure ends the program, as running out of memory does. */
static void read_or_repair(struct store *store, uint32_t index, size_t count, struct buffer *out)
{
	static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;

	if (read_block(store->blocks, index, count, out))
		return;
	pthread_mutex_lock(&lock);
	if (store->rebuild && !store->replaced) {
		store->replaced = store->blocks;
		store->blocks = store->rebuild(store);
	}
	pthread_mutex_unlock(&lock);
	if (read_block(store->blocks, index, count, out))
		return;
	log_line("can't read back a run's values, from its index/ or from %s",
		 file_temporary_directory());
	exit(EXIT_FAILURE);
}

static size_t chunk_after(const struct values *values, int64_t index)
{
	return FIRST_WHERE(i, values->chunks.count, values->chunks.at[i].end > index);
}

static double *fill(double *out, int64_t count, double value)
{
	for (; count > 0; count--)
		*out++ = value;
	return out;
}

void values_read(const struct values *values, ssize_t from, size_t count, double *out)
{
	int64_t at = from - values->first, until = at + (int64_t)count;
	AUTO_BUFFER struct buffer block = {0};

	out = fill(out, min64(until, 0) - at, NAN);
	at = max64(at, min64(until, 0));
	for (size_t i = chunk_after(values, at); i < values->chunks.count && at < until; i++) {
		const struct chunk *chunk = &values->chunks.at[i];
		int64_t begin = i > 0 ? chunk[-1].end : 0, end = min64(chunk->end, until);

		if (chunk->block == SAME) {
			out = fill(out, end - at, chunk->same);
		} else {
			read_or_repair(values->store, chunk->block, (size_t)(chunk->end - begin),
				       &block);
			out = mempcpy(out, (double *)block.data + (at - begin),
				      (size_t)(end - at) * sizeof(*out));
		}
		at = end;
	}
	fill(out, until - at, NAN);
}

double *values_copy(const struct values *values, size_t count)
{
	double *all = xreallocarray(NULL, count + 1, sizeof(*all));

	values_read(values, 0, count, all);
	return all;
}

void values_free(struct values *values)
{
	free(values->chunks.at);
	free(values->tail.at);
}

void store_free(struct store *store)
{
	block_store_free(store->blocks);
	block_store_free(store->replaced);
	free(store->unflushed.at);
}
