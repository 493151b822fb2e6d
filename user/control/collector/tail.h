/* Reads what is new in one file, which may be appended to, truncated or written anew. */
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <sys/stat.h>

#define TAIL_MARK_BYTES 64

typedef void tail_visit(void *context, const char *name, const char *data, size_t size);

struct tail {
	int fd;
	char *name;
	struct stat status; /* as of the last read */
	off_t offset;
	/*
	 * The file's first bytes, and the last ones read. If either change, the file was rewritten.
	 */
	char head[TAIL_MARK_BYTES];
	char last[TAIL_MARK_BYTES];
};

/* Takes over the descriptor of a regular file. */
void tail_open(struct tail *tail, int fd, const char *name, bool from_end);
void tail_close(struct tail *tail);
/* Returns whether there was anything. */
bool tail_read(struct tail *tail, tail_visit *visit, void *context);
/* For a file that was opened at its end: passes on its first lines, which may be its header. */
void tail_read_header(const struct tail *tail, tail_visit *visit, void *context);
