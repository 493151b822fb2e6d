/*
 * For a saved log of a tool that prints nothing but its header when it starts, and prints that
 * again on each page. It tells the two apart, since a run's first row is an average since boot.
 */
#pragma once

#include "parse/format.h"

#define RERUN_RATES_MAX 64

/* Set the members above the gap, and leave the rest zero. */
struct rerun {
	bool has_boot_row;
	bool has_no_pages;
	bool has_no_header; /* that is known, so only the numbers can tell */
	int64_t count;      /* of the rows of a run, by the command line; or 0 */

	int64_t rows, rows_under_header;
	int64_t page_rows, run_rows; /* as the log has shown; or 0 */
	bool is_in_doubt;            /* about the last header */
	bool last_was_like_boot;
	double boot[RERUN_RATES_MAX];
	size_t boot_count;
};

void rerun_header(struct parser *parser, struct rerun *rerun);
/* For the format's end(). */
void rerun_end_record(struct parser *parser, struct rerun *rerun);
