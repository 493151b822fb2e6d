/*
 * The shared reading: the real system-wide files, which are read once for all collectors. Each gets
 * the bytes through copies of its own; see copies.h.
 */
#pragma once

#include <stdint.h>

#include "base/array.h"
#include "event/counter_file.h"

#define SHARE_CHOICES "auto|always|never"
enum share_choice {
	SHARE_AUTO,
	SHARE_ALWAYS,
	SHARE_NEVER
};

struct shared_file {
	enum counter_file kind;
	char *path;
	int fd;
	char *bytes; /* of the latest reading */
	size_t size;
	size_t room;
};

/* A zeroed struct has no files. */
struct share {
	ARRAY(struct shared_file) files; /* /proc/stat is the first */
	unsigned kinds;                  /* that it has files of */
};

/* Opens and reads the files of these kinds, except any that the kernel does not serve itself. */
void share_open(struct share *share, unsigned kinds);
/* The kind of the shared file that has this path, or 0. */
unsigned share_kind_of(const char *path);
void share_close(struct share *share);
/* Reads them all anew, with no allocation. Returns when it began, or a negative errno. */
int64_t share_read(struct share *share);
