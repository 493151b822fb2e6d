/* The wide table. Its rows wait in a temporary file until all its columns are known. */
#pragma once

#include <stdio.h>

#include "read/table/join.h"

struct wide;

struct wide *wide_new(bool is_json);
void wide_free(struct wide *wide);
/* Returns the place of the column called `name`, which it adds if it is new. */
size_t wide_column(struct wide *wide, size_t run, const struct table_column *column,
		   const char *name);
/* Adds the column `in_workload`, after the collectors'. */
void wide_show_workload(struct wide *wide);
/* Sets a value of the next row. */
void wide_set(struct wide *wide, size_t place, double value);
/* `start` is the row's first cells, as they are to be written. Both log why they fail. */
int wide_add_row(struct wide *wide, const struct join_row *row, const char *start);
int wide_write(struct wide *wide, FILE *out);
/* Instead of waiting: writes the row now, after another header if it has new columns. */
void wide_write_row(struct wide *wide, const struct join_row *row, const char *start, FILE *out);
