/* Whole reads and writes. Each returns a negative errno on failure, and logs nothing. */
#pragma once

#include <stddef.h>
#include <sys/types.h>

#include "base/buffer.h"

int file_write_all(int fd, const void *data, size_t size);
/* Adds a file's bytes to `out`; -EFBIG past `limit`. */
int file_read(int directory, const char *path, size_t limit, struct buffer *out);
/* The same from a descriptor. */
int file_read_all(int fd, size_t limit, struct buffer *out);
/* One read() into a string, with no allocation: for /proc and /sys. Returns the length. */
ssize_t file_read_small(const char *path, char *text, size_t size);
/* One write() to a file that exists: for /proc, /sys and cgroups. */
int file_write_small(const char *path, const char *text);
/* Creates a new file, owned by the directory's owner, and returns its descriptor. */
int file_create_in(int directory, const char *name);
/* The same for a directory. */
int file_mkdir_in(int directory, const char *name);
/* $TMPDIR, or else /var/tmp. /tmp comes last, since it is often in memory. */
const char *file_temporary_directory(void);
/* Creates a file there that has no name. Returns its descriptor. */
int file_create_temporary(void);
/* Replaces a file in one step, so that a reader sees all of the old or all of the new. */
int file_replace_in(int directory, const char *name, const void *data, size_t size);
