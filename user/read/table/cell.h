/* Numbers and users' text, written for CSV and JSON. */
#pragma once

#include <stdint.h>

#include "base/buffer.h"

#define CELL_NUMBER_MAX 32

/* In the fewest digits that read back as the same number; nothing for NAN. */
void cell_add_number(struct buffer *out, double value);
/* The same into an array, with no NUL. Returns the length. */
size_t cell_write_number(char text[static CELL_NUMBER_MAX], double value);
/* A duration in `unit_ns`, which is a power of ten; nothing for NO_DURATION. */
void cell_add_duration(struct buffer *out, int64_t duration_ns, int64_t unit_ns);
/* On one line, quoted if need be, and after an apostrophe if a spreadsheet would compute it. */
void cell_add_csv(struct buffer *out, const char *text);
void cell_add_json(struct buffer *out, const char *text);
