#include "state/cache.h"

#include <fcntl.h>
#include <inttypes.h>
#include <string.h>
#include <sys/stat.h>
#include <zlib.h>

#include "base/file.h"
#include "base/memory.h"
#include "base/number.h"
#include "base/text.h"

/* Not under trace/, where babeltrace2 would take it for a stream. */
#define DIRECTORY "index"
#define SAMPLED_BYTES 4096

/* Returns its size. Not by its inode, so that a copy of the run directory keeps its index. */
static int64_t describe_file(int directory, const char *name, struct buffer *key)
{
	AUTO_CLOSE int fd = openat(directory, name, O_RDONLY | O_NONBLOCK | O_CLOEXEC);
	unsigned char ends[2][SAMPLED_BYTES] = {0};
	struct stat status = {0};

	fstat(fd, &status);
	(void)!pread(fd, ends[0], SAMPLED_BYTES, 0);
	(void)!pread(fd, ends[1], SAMPLED_BYTES, max64(status.st_size - SAMPLED_BYTES, 0));
	buffer_printf(key, "%s %" PRId64 " %" PRId64 ".%09ld %08lx\n", name,
		      (int64_t)status.st_size, (int64_t)status.st_mtim.tv_sec,
		      status.st_mtim.tv_nsec, crc32_z(0, (const Bytef *)ends, sizeof(ends)));
	return status.st_size;
}

static int is_stream(const struct dirent *entry)
{
	return text_starts_with(entry->d_name, "stream_");
}

/* Returns its size. */
static int64_t describe_trace(struct cache *cache)
{
	AUTO_CLOSE int trace = openat(cache->run, "trace", O_DIRECTORY | O_CLOEXEC);
	AUTO_FREE struct dirent **entries = NULL;
	int count = trace < 0 ? 0 : scandirat(trace, ".", &entries, is_stream, versionsort);
	int64_t size = 0;

	for (int i = 0; i < count; i++) {
		size += describe_file(trace, entries[i]->d_name, &cache->key);
		cache->streams++;
		free(entries[i]);
	}
	return size;
}

void cache_open(struct cache *cache, const char *where, const char *name, const char *inputs)
{
	*cache = (struct cache){open(where, O_DIRECTORY | O_CLOEXEC), -1, .name = name};
	if (cache->run < 0)
		return;
	/* Another build may read the tools' output differently. */
	buffer_printf(&cache->key, "lockstep " LOCKSTEP_VERSION " %s\n%s\n", name, inputs);
	describe_file(AT_FDCWD, "/proc/self/exe", &cache->key);
	if (describe_trace(cache) < CACHE_TRACE_BYTES_LEAST)
		close_fd(&cache->run);
}

void cache_close(struct cache *cache)
{
	AUTO_FREE char *draft = xasprintf(".%s.new", cache->name);

	if (cache->directory >= 0)
		unlinkat(cache->directory, draft, 0);
	close_fd(&cache->directory);
	close_fd(&cache->run);
	buffer_free(&cache->key);
}

struct shelf *cache_load(struct cache *cache, struct buffer *note)
{
	AUTO_FREE char *path = xasprintf(DIRECTORY "/%s", cache->name);
	int fd = cache->run < 0 ? -1 : openat(cache->run, path, O_RDONLY | O_NONBLOCK | O_CLOEXEC);

	return fd < 0 ? NULL : shelf_unseal(fd, &cache->key, note);
}

/* Two readers may take each other's draft. That costs an index at worst: a part has no seal. */
struct shelf *cache_begin(struct cache *cache)
{
	AUTO_FREE char *draft = xasprintf(".%s.new", cache->name);
	int fd;

	if (cache->run < 0)
		return NULL;
	if (cache->directory < 0)
		cache->directory = file_mkdir_in(cache->run, DIRECTORY);
	if (cache->directory < 0)
		cache->directory =
			openat(cache->run, DIRECTORY, O_DIRECTORY | O_NOFOLLOW | O_CLOEXEC);
	if (cache->directory < 0)
		return NULL;
	unlinkat(cache->directory, draft, 0);
	fd = file_create_in(cache->directory, draft);
	return fd < 0 ? NULL : shelf_new(fd);
}

void cache_save(struct cache *cache, struct shelf *shelf, const struct buffer *note)
{
	AUTO_FREE char *draft = xasprintf(".%s.new", cache->name);

	if (shelf_seal(shelf, &cache->key, note) == 0 &&
	    renameat(cache->directory, draft, cache->directory, cache->name) == 0)
		close_fd(&cache->directory);
}
