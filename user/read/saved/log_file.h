/* The text of a saved log, in UTF-8, a piece at a time. */
#pragma once

#include <iconv.h>
#include <stdbool.h>

#include "base/buffer.h"

struct log_file {
	const char *name;   /* for messages */
	struct buffer text; /* the latest piece */

	int fd;
	bool has_begun, is_converted;
	iconv_t converter;
	struct buffer bytes;
};

/* The path may be "-". Both log why they fail. It must be closed either way. */
int log_file_open(struct log_file *file, const char *path);
/* Returns 1 for a piece, and 0 at the end. */
int log_file_read(struct log_file *file);
void log_file_close(struct log_file *file);
