#include "state/shelf.h"

#include <errno.h>
#include <fcntl.h>
#include <string.h>
#include <sys/stat.h>
#include <zlib.h>

#include "base/file.h"
#include "base/memory.h"

#define BLOCK_BYTES_MAX (1 << 30)

struct block {
	struct moment start;
	int64_t offset;
	uint32_t size;
	uint32_t checksum;
};

/* Before it lie the table, the key and the note, which its checksum covers. */
struct trailer {
	uint32_t blocks;
	uint32_t key_size;
	uint32_t note_size;
	uint32_t checksum;
};

struct shelf {
	int fd;
	int error; /* of the first write that failed */
	struct block *blocks;
	char **kept; /* for each, its bytes if they are in memory */
	size_t count;
	size_t capacity;
	size_t bytes;
	int64_t file_size;
};

struct shelf *shelf_new(int fd)
{
	struct shelf *shelf = xcalloc(1, sizeof(*shelf));

	shelf->fd = fd;
	shelf->error = fd < 0 ? -EBADF : 0;
	return shelf;
}

struct shelf *shelf_new_temporary(void)
{
	const char *directory = getenv("TMPDIR");

	return shelf_new(open(directory && *directory ? directory : "/var/tmp",
			      O_TMPFILE | O_RDWR | O_CLOEXEC, 0600));
}

void shelf_free(struct shelf *shelf)
{
	if (!shelf)
		return;
	for (size_t i = 0; i < shelf->count; i++)
		free(shelf->kept[i]);
	close_fd(&shelf->fd);
	free(shelf->blocks);
	free(shelf->kept);
	free(shelf);
}

static uint32_t checksum(const char *bytes, size_t size)
{
	return (uint32_t)crc32_z(1, (const Bytef *)bytes, size);
}

static void append(struct shelf *shelf, struct block block, char *kept)
{
	if (shelf->count == shelf->capacity) {
		shelf->capacity = 2 * shelf->capacity + 64;
		shelf->blocks = xreallocarray(shelf->blocks, shelf->capacity, sizeof(block));
		shelf->kept = xreallocarray(shelf->kept, shelf->capacity, sizeof(kept));
	}
	shelf->blocks[shelf->count] = block;
	shelf->kept[shelf->count++] = kept;
	shelf->bytes += block.size;
}

void shelf_add(struct shelf *shelf, struct moment start, const struct buffer *bytes)
{
	struct block block = {start, shelf->file_size, (uint32_t)bytes->size, 0};
	char *kept = NULL;

	if (shelf->error == 0)
		shelf->error = file_write_all(shelf->fd, buffer_text(bytes), bytes->size);
	if (shelf->error == 0) {
		block.checksum = checksum(buffer_text(bytes), bytes->size);
		shelf->file_size += block.size;
	} else {
		kept = memcpy(xreallocarray(NULL, 1, bytes->size + 1), buffer_text(bytes),
			      bytes->size);
	}
	append(shelf, block, kept);
}

void shelf_drop_first(struct shelf *shelf)
{
	shelf->bytes -= shelf->blocks[0].size;
	free(shelf->kept[0]);
	shelf->count--;
	memmove(shelf->blocks, shelf->blocks + 1, shelf->count * sizeof(*shelf->blocks));
	memmove(shelf->kept, shelf->kept + 1, shelf->count * sizeof(*shelf->kept));
}

size_t shelf_count(const struct shelf *shelf)
{
	return shelf->count;
}

size_t shelf_bytes(const struct shelf *shelf)
{
	return shelf->bytes;
}

struct moment shelf_start(const struct shelf *shelf, size_t index)
{
	return shelf->blocks[index].start;
}

size_t shelf_find(const struct shelf *shelf, struct when when)
{
	size_t low = 0, high = shelf->count;

	while (low < high) {
		size_t middle = (low + high) / 2;

		if (moment_is_after(shelf->blocks[middle].start, when))
			high = middle;
		else
			low = middle + 1;
	}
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

int shelf_read(const struct shelf *shelf, size_t index, struct buffer *out)
{
	const struct block *block = &shelf->blocks[index];

	if (shelf->kept[index]) {
		buffer_resize(out, 0);
		buffer_add(out, shelf->kept[index], block->size);
		return 0;
	}
	if (!read_exactly(shelf->fd, block->offset, block->size, out))
		return -EBADMSG;
	return checksum(buffer_text(out), out->size) == block->checksum ? 0 : -EBADMSG;
}

int shelf_seal(struct shelf *shelf, const struct buffer *key, const struct buffer *note)
{
	struct trailer trailer = {(uint32_t)shelf->count, (uint32_t)key->size, (uint32_t)note->size,
				  0};
	AUTO_BUFFER struct buffer end = {0};

	if (shelf->count > 0)
		buffer_add(&end, shelf->blocks, shelf->count * sizeof(*shelf->blocks));
	buffer_add(&end, buffer_text(key), key->size);
	buffer_add(&end, buffer_text(note), note->size);
	trailer.checksum = checksum(buffer_text(&end), end.size);
	buffer_add(&end, &trailer, sizeof(trailer));
	return shelf->error ?: file_write_all(shelf->fd, end.data, end.size);
}

static bool read_end(struct shelf *shelf, const struct buffer *key, struct buffer *note)
{
	AUTO_BUFFER struct buffer end = {0};
	struct trailer trailer;
	struct stat status;
	size_t table_size, size;

	if (fstat(shelf->fd, &status) < 0 || !S_ISREG(status.st_mode) ||
	    !read_exactly(shelf->fd, status.st_size - (off_t)sizeof(trailer), sizeof(trailer),
			  &end))
		return false;
	memcpy(&trailer, end.data, sizeof(trailer));
	table_size = trailer.blocks * sizeof(struct block);
	size = table_size + trailer.key_size + trailer.note_size;
	if (trailer.key_size != key->size ||
	    !read_exactly(shelf->fd, status.st_size - (off_t)(sizeof(trailer) + size), size,
			  &end) ||
	    checksum(end.data, size) != trailer.checksum ||
	    memcmp(end.data + table_size, key->data, key->size) != 0)
		return false;
	for (size_t i = 0; i < trailer.blocks; i++)
		append(shelf, ((const struct block *)end.data)[i], NULL);
	buffer_add(note, end.data + table_size + key->size, trailer.note_size);
	return true;
}

struct shelf *shelf_unseal(int fd, const struct buffer *key, struct buffer *note)
{
	struct shelf *shelf = shelf_new(fd);

	if (read_end(shelf, key, note))
		return shelf;
	shelf_free(shelf);
	return NULL;
}
