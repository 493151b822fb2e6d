/*
 * Samples that don't fall on the barriers in, a row's cells out, with nothing lost:
 *
 *   a count         is shared among the rows by how much of its window lies in each
 *   a rate          is the mean, weighted by time, over the part of the row that samples cover
 *   a gauge, total  is the latest at or before the row's end, if there is a new one
 *
 * A rate or a count that only some of a row's samples have would look smaller or larger than it
 * was, so it is left empty.
 */
#pragma once

#include "read/table/columns.h"

struct blend_piece {
	int64_t begin_ns, end_ns;
	int64_t covered_ns; /* less than its length, if it stands for samples with gaps between */
	struct cells cells;
	int64_t serial; /* the caller's own, as is the next; a fold keeps the first's */
	bool is_flawed;
};

/* A zeroed struct is empty. */
struct blend {
	ARRAY(struct blend_piece) pieces;
	size_t cell_count;
	int64_t partial_cells; /* that were left empty */
	bool keeps_latest;     /* every value is taken as a gauge is */
};

struct blend_result {
	int64_t covered_ns; /* 0 if no sample's window reaches into the row */
	int64_t latest_ns;  /* the instant of the last sample that has ended; or NO_TIME */
	bool is_flawed;     /* one of its pieces is */
};

/* Takes a copy of a sample's cells. Samples come in order, and their columns must be kept. */
struct blend_piece *blend_add(struct blend *blend, int64_t begin_ns, int64_t end_ns,
			      const struct cells *cells);
/* Adds cells to the last sample. Returns false if it has gone, or has one of their columns. */
bool blend_extend(struct blend *blend, const struct cells *cells);
/* Drops the rates and counts from before `begin_ns`. Returns how many samples lost some. */
int64_t blend_trim(struct blend *blend, int64_t begin_ns);
/* Takes out all that lies before `end_ns`, and adds it to `cells` as one row. */
struct blend_result blend_take(struct blend *blend, int64_t end_ns, struct cells *cells);
void blend_clear(struct blend *blend);
void blend_free(struct blend *blend);
