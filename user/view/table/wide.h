/* The lines of the wide table. */
#pragma once

#include <stdio.h>

#include "base/buffer.h"
#include "read/table/table.h"
#include "view/table/trial_cells.h"

/* What every form of the table says of a row. */
struct row_start {
	const struct trial *trial; /* NULL unless the table has several */
	int64_t barrier, at_ns;
	/* Only in the wide table. */
	int64_t elapsed_ns, skew_ns;
	const char *phase, *marks;
	double in_workload;
};

struct wide_column {
	char *name;
	uint64_t order; /* among those that one header adds; then by place */
	size_t place;   /* of its value */
	char *key;      /* what leads its value in JSON */
};

/* Set the members above the gap. The two last columns may be turned on at any time. */
struct wide {
	bool is_json;
	const struct trial *any_trial; /* for the headings; or NULL */
	bool has_workload, has_marks;

	ARRAY(struct wide_column) columns;
	ARRAY(double) values; /* of the next row, by place */
	size_t shown;         /* the number of columns in the last header, with the fixed ones */
	size_t sorted, keys_size;
	struct buffer line;
};

/* Adds the case and the trial, if it has them, and then the barrier and its time. */
void row_start_write(const struct row_start *start, bool is_json, struct buffer *line);
/* Takes over the name. Returns the column's place. */
size_t wide_add_column(struct wide *wide, char *name, uint64_t order);
/* Unless the last header is still right. */
void wide_write_header(struct wide *wide, FILE *out);
/* After a header if it needs one. Leaves the values missing. */
void wide_write_row(struct wide *wide, const struct row_start *start, FILE *out);
void wide_free(struct wide *wide);

/* By run and collector, with lockstep's own last. */
static inline uint64_t wide_order(size_t run, int collector, enum own_column own)
{
	return (run * COLLECTORS_MAX + (uint64_t)collector) * OWN_COLUMNS + own;
}
