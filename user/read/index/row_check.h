/*
 * A checkpoint keeps only some of a collector's output, and a parser may need more, such as a
 * header that changed or a device that iostat -z hides. This detects that, by comparing the rows of
 * a table that starts at a checkpoint with those of one that has read everything.
 */
#pragma once

#include "event/checkpoint.h"

struct row_check;

struct row_check_result {
	bool agrees;      /* in all that it has been fed */
	int64_t rows;     /* compared since the last checkpoint */
	int64_t shift_ns; /* what the elapsed time of those rows is short by */
};

struct row_check *row_check_new(void);
void row_check_free(struct row_check *check);
/* Takes every event, in order. */
void row_check_feed(struct row_check *check, const struct event *event);
/* Starts again from a checkpoint of all those events, and compares the rows after `time_ns`. */
void row_check_resume(struct row_check *check, const struct checkpoint *past, int64_t time_ns);
struct row_check_result row_check_result(const struct row_check *check);
