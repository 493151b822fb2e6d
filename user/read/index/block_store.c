#include "read/index/block_store.h"

#include <errno.h>
#include <libdeflate.h>
#include <string.h>
#include <sys/stat.h>

#include "base/array.h"
#include "base/file.h"

#define BLOCK_BYTES_MAX (1 << 30)

struct block {
	struct moment start;
	int64_t offset;
	uint32_t size;
	uint32_t checksum;
};

/*
 * The file's last bytes. The table, the key and the note come before it, and its checksum covers
 * them.
 */
struct trailer {
	uint32_t blocks;
	uint32_t key_size;
	uint32_t note_size;
	uint32_t checksum;
};

struct block_store {
	int fd;
	int error; /* of the first write that failed */
	ARRAY(struct block) blocks;
	ARRAY(char *) kept; /* for each, its bytes if they are in memory */
	size_t bytes;
	int64_t file_size;
};

struct block_store *block_store_new(int fd)
{
	struct block_store *store = xcalloc(1, sizeof(*store));

	block_store_use_file(store, fd);
	return store;
}

void block_store_use_file(struct block_store *store, int fd)
{
	store->fd = fd;
	store->error = fd < 0 ? -EBADF : 0;
}

void block_store_free(struct block_store *store)
{
	if (!store)
		return;
	for (size_t i = 0; i < store->blocks.count; i++)
		free(store->kept.at[i]);
	close_fd(&store->fd);
	free(store->blocks.at);
	free(store->kept.at);
	free(store);
}

static uint32_t checksum(const char *bytes, size_t size)
{
	return libdeflate_crc32(1, bytes, size);
}

static void append(struct block_store *store, struct block block, char *kept)
{
	ARRAY_ADD(store->blocks, block);
	ARRAY_ADD(store->kept, kept);
	store->bytes += block.size;
}

void block_store_add(struct block_store *store, struct moment start, const struct buffer *bytes)
{
	struct block block = {start, store->file_size, (uint32_t)bytes->size, 0};
	char *kept = NULL;

	if (store->error == 0)
		store->error = file_write_all(store->fd, buffer_text(bytes), bytes->size);
	if (store->error == 0) {
		block.checksum = checksum(buffer_text(bytes), bytes->size);
		store->file_size += block.size;
	} else {
		kept = memcpy(xreallocarray(NULL, 1, bytes->size + 1), buffer_text(bytes),
			      bytes->size);
	}
	append(store, block, kept);
}

void block_store_drop_first(struct block_store *store)
{
	store->bytes -= store->blocks.at[0].size;
	free(store->kept.at[0]);
	ARRAY_REMOVE(store->blocks, 0);
	ARRAY_REMOVE(store->kept, 0);
}

size_t block_store_count(const struct block_store *store)
{
	return store->blocks.count;
}

size_t block_store_bytes(const struct block_store *store)
{
	return store->bytes;
}

struct moment block_store_start(const struct block_store *store, size_t index)
{
	return store->blocks.at[index].start;
}

size_t block_store_find(const struct block_store *store, struct when when)
{
	size_t low = FIRST_WHERE(i, store->blocks.count,
				 moment_is_after(store->blocks.at[i].start, when));

	return low > 0 ? low - 1 : 0;
}

static bool read_exactly(int fd, int64_t offset, size_t size, struct buffer *out)
{
	buffer_resize(out, 0);
	if (size > BLOCK_BYTES_MAX || offset < 0 ||
	    pread(fd, buffer_reserve(out, size), size, offset) != (ssize_t)size)
		return false;
	buffer_resize(out, size);
	return true;
}

int block_store_read(const struct block_store *store, size_t index, struct buffer *out)
{
	const struct block *block = &store->blocks.at[index];

	if (store->kept.at[index]) {
		buffer_resize(out, 0);
		buffer_add(out, store->kept.at[index], block->size);
		return 0;
	}
	if (!read_exactly(store->fd, block->offset, block->size, out))
		return -EBADMSG;
	return checksum(buffer_text(out), out->size) == block->checksum ? 0 : -EBADMSG;
}

int block_store_seal(struct block_store *store, const struct buffer *key, const struct buffer *note)
{
	struct trailer trailer = {(uint32_t)store->blocks.count, (uint32_t)key->size,
				  (uint32_t)note->size, 0};
	AUTO_BUFFER struct buffer end = {0};

	if (store->blocks.count > 0)
		buffer_add(&end, store->blocks.at, store->blocks.count * sizeof(*store->blocks.at));
	buffer_add(&end, buffer_text(key), key->size);
	buffer_add(&end, buffer_text(note), note->size);
	trailer.checksum = checksum(buffer_text(&end), end.size);
	buffer_add(&end, &trailer, sizeof(trailer));
	return store->error ?: file_write_all(store->fd, end.data, end.size);
}

static bool read_end(struct block_store *store, const struct buffer *key, struct buffer *note)
{
	AUTO_BUFFER struct buffer end = {0};
	struct trailer trailer;
	struct stat status;
	size_t table_size, size;

	if (fstat(store->fd, &status) < 0 || !S_ISREG(status.st_mode) ||
	    !read_exactly(store->fd, status.st_size - (off_t)sizeof(trailer), sizeof(trailer),
			  &end))
		return false;
	memcpy(&trailer, end.data, sizeof(trailer));
	table_size = trailer.blocks * sizeof(struct block);
	size = table_size + trailer.key_size + trailer.note_size;
	if (trailer.key_size != key->size ||
	    !read_exactly(store->fd, status.st_size - (off_t)(sizeof(trailer) + size), size,
			  &end) ||
	    checksum(end.data, size) != trailer.checksum ||
	    memcmp(end.data + table_size, key->data, key->size) != 0)
		return false;
	for (size_t i = 0; i < trailer.blocks; i++)
		append(store, ((const struct block *)end.data)[i], NULL);
	buffer_add(note, end.data + table_size + key->size, trailer.note_size);
	return true;
}

struct block_store *block_store_unseal(int fd, const struct buffer *key, struct buffer *note)
{
	struct block_store *store = block_store_new(fd);

	if (read_end(store, key, note))
		return store;
	block_store_free(store);
	return NULL;
}
