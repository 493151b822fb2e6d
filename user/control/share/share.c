#include "control/share/share.h"

#include <errno.h>
#include <fcntl.h>
#include <fnmatch.h>
#include <glob.h>
#include <linux/magic.h>
#include <stdbool.h>
#include <sys/vfs.h>

#include "base/clock.h"
#include "base/file.h"
#include "base/memory.h"
#include "base/number.h"

#define FILE_BYTES_MAX (16 << 20)
/* Numbers get more digits, and devices are added. Room that is never used takes no memory. */
#define ROOM_BYTES(size) (4 * (size) + (256 << 10))
#define DISK_ROOM_BYTES 512
/* With more disks than this, reading them all would delay the collectors, so each reads its own. */
#define FILES_OF_A_KIND_MAX 256

static const struct {
	enum counter_file kind;
	const char *paths;
} sources[] = {
	{COUNTER_STAT, "/proc/stat"},        {COUNTER_UPTIME, "/proc/uptime"},
	{COUNTER_LOADAVG, "/proc/loadavg"},  {COUNTER_VMSTAT, "/proc/vmstat"},
	{COUNTER_MEMINFO, "/proc/meminfo"},  {COUNTER_DISKSTATS, "/proc/diskstats"},
	{COUNTER_DISK, "/sys/block/*/stat"}, {COUNTER_PRESSURE, "/proc/pressure/*"},
};

static int read_file(struct shared_file *file)
{
	ssize_t got = 1;

	for (file->size = 0; got > 0 && file->size < file->room; file->size += (size_t)got) {
		got = pread(file->fd, file->bytes + file->size, file->room - file->size,
			    (off_t)file->size);
		if (got < 0)
			return -errno;
	}
	return got == 0 ? 0 : -EFBIG;
}

/*
 * A container may cover the file with one that a daemon serves, such as lxcfs, and reading that
 * could block.
 */
static bool is_kernels(int fd)
{
	struct statfs system;

	return fstatfs(fd, &system) == 0 &&
	       (system.f_type == PROC_SUPER_MAGIC || system.f_type == SYSFS_MAGIC);
}

static void add_file(struct share *share, enum counter_file kind, const char *path)
{
	AUTO_CLOSE int fd = open(path, O_RDONLY | O_CLOEXEC);
	AUTO_BUFFER struct buffer content = {0};
	struct shared_file *file;

	if (fd < 0 || !is_kernels(fd) || file_read(AT_FDCWD, path, FILE_BYTES_MAX, &content) < 0)
		return;
	file = ARRAY_ADD(share->files, {kind, xstrdup(path), .fd = take_fd(&fd)});
	file->room = kind == COUNTER_DISK ? DISK_ROOM_BYTES : ROOM_BYTES(content.size);
	file->bytes = xreallocarray(NULL, file->room, 1);
	share->kinds |= kind;
}

void share_open(struct share *share, unsigned kinds)
{
	for (size_t i = 0; i < COUNT_OF(sources); i++) {
		glob_t found = {0};

		if (kinds & sources[i].kind)
			glob(sources[i].paths, 0, NULL, &found);
		for (size_t j = 0; j < found.gl_pathc && found.gl_pathc <= FILES_OF_A_KIND_MAX; j++)
			add_file(share, sources[i].kind, found.gl_pathv[j]);
		globfree(&found);
	}
	share_read(share);
}

unsigned share_kind_of(const char *path)
{
	for (size_t i = 0; i < COUNT_OF(sources); i++)
		if (fnmatch(sources[i].paths, path, FNM_PATHNAME) == 0)
			return sources[i].kind;
	return 0;
}

void share_close(struct share *share)
{
	ARRAY_EACH (file, share->files) {
		close(file->fd);
		free(file->path);
		free(file->bytes);
	}
	free(share->files.at);
	*share = (struct share){0};
}

int64_t share_read(struct share *share)
{
	int64_t began_ns = clock_now_ns();

	ARRAY_EACH (file, share->files) {
		int error = read_file(file);

		/* A disk that has been removed has gone from the collectors' /sys too. */
		if (error < 0 && file->kind != COUNTER_DISK)
			return error;
	}
	return began_ns;
}
