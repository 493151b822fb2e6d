/* A file that replaces its namesake only once it is whole. Every function logs why it fails. */
#pragma once

#include <stdio.h>

struct extract_output {
	FILE *file;
	const char *path;
	char *draft; /* NULL where the path is written in place: a pipe, a device or a link */
};

/* "-" is standard output. The path is only lent. */
int extract_output_open(struct extract_output *output, const char *path);
/* Keeps the file if `result` is not negative. Returns that, or its own error. */
int extract_output_close(struct extract_output *output, int result);
