/*
 * Finds where the appended runs of vmstat or dstat begin in a saved log. These tools print the same
 * header when they start and on each new page, but only a start is followed by averages since boot.
 */
#pragma once

#include "parse/format.h"

#define RERUN_RATES_MAX 64

/* Set the members above the gap, and leave the rest zero. */
struct rerun {
	bool has_boot_row;
	bool has_no_pages;
	bool has_no_header; /* so a run is found by a row that is like the first */
	int64_t count;      /* of the rows of a run, by the command line; or 0 */

	int64_t rows, rows_under_header;
	int64_t page_rows, run_rows; /* in a page and in a run, so far in this log; or 0 */
	bool is_in_doubt;            /* whether the last header began a run or a page */
	bool last_was_like_boot;
	double boot[RERUN_RATES_MAX];
	size_t boot_count;
};

void rerun_header(struct parser *parser, struct rerun *rerun);
/* For the format's end(). */
void rerun_end_record(struct parser *parser, struct rerun *rerun);
