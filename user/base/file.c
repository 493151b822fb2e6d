#include "base/file.h"

#include <errno.h>
#include <fcntl.h>
#include <string.h>
#include <sys/stat.h>

#include "base/memory.h"

int file_write_all(int fd, const void *data, size_t size)
{
	for (size_t done = 0; done < size;) {
		ssize_t written = write(fd, (const char *)data + done, size - done);

		if (written < 0 && errno != EINTR)
			return -errno;
		if (written > 0)
			done += (size_t)written;
	}
	return 0;
}

int file_read(int directory, const char *path, size_t limit, struct buffer *out)
{
	AUTO_CLOSE int fd = openat(directory, path, O_RDONLY | O_CLOEXEC);

	return fd < 0 ? -errno : file_read_all(fd, limit, out);
}

int file_read_all(int fd, size_t limit, struct buffer *out)
{
	size_t start = out->size;

	for (;;) {
		ssize_t got = read(fd, buffer_reserve(out, 16384), 16384);

		if (got < 0 && errno == EINTR)
			continue;
		if (got <= 0)
			return got < 0 ? -errno : 0;
		buffer_resize(out, out->size + (size_t)got);
		if (out->size - start > limit)
			return -EFBIG;
	}
}

ssize_t file_read_small(const char *path, char *text, size_t size)
{
	AUTO_CLOSE int fd = open(path, O_RDONLY | O_CLOEXEC);
	ssize_t got = fd < 0 ? -1 : read(fd, text, size - 1);

	text[got < 0 ? 0 : got] = '\0';
	return got < 0 ? -errno : got;
}

int file_write_small(const char *path, const char *text)
{
	AUTO_CLOSE int fd = open(path, O_WRONLY | O_CLOEXEC);

	return fd < 0 || write(fd, text, strlen(text)) < 0 ? -errno : 0;
}

/* Best effort: without root, or on a file system with no owners, the file stays ours. */
static int inherit_owner(int directory, int fd)
{
	struct stat parent;

	if (fd < 0)
		return -errno;
	if (fstat(directory, &parent) == 0 && parent.st_uid != geteuid())
		(void)!fchown(fd, parent.st_uid, parent.st_gid);
	return fd;
}

int file_create_in(int directory, const char *name)
{
	return inherit_owner(directory,
			     openat(directory, name, O_RDWR | O_CREAT | O_EXCL | O_CLOEXEC, 0666));
}

int file_mkdir_in(int directory, const char *name)
{
	if (mkdirat(directory, name, 0777) < 0)
		return -errno;
	return inherit_owner(directory,
			     openat(directory, name, O_DIRECTORY | O_NOFOLLOW | O_CLOEXEC));
}

int file_replace_in(int directory, const char *name, const void *data, size_t size)
{
	AUTO_FREE char *draft = xasprintf(".%s.new", name);
	AUTO_CLOSE int fd = -1;
	int error;

	unlinkat(directory, draft, 0);
	fd = file_create_in(directory, draft);
	if (fd < 0)
		return fd;
	error = file_write_all(fd, data, size);
	if (error == 0 && renameat(directory, draft, directory, name) < 0)
		error = -errno;
	if (error < 0)
		unlinkat(directory, draft, 0);
	return error;
}

const char *file_temporary_directory(void)
{
	const char *chosen = getenv("TMPDIR");

	if (chosen && *chosen)
		return chosen;
	return access("/var/tmp", W_OK) == 0 ? "/var/tmp" : "/tmp";
}

int file_create_temporary(void)
{
	AUTO_FREE char *path = xasprintf("%s/lockstep-XXXXXX", file_temporary_directory());
	int fd = mkostemp(path, O_CLOEXEC);

	if (fd < 0)
		return -errno;
	unlink(path);
	return fd;
}
