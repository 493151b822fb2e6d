/*
 * A checkpoint keeps only some of a collector's output, and a parser may need more: a header that
 * changed, a device that iostat -z hides. This finds out, by holding the rows of a table that
 * starts at a checkpoint against those of one that has read everything.
 */
#pragma once

#include "event/checkpoint.h"

struct audit;

struct audit_result {
	bool agrees;      /* in all that it has been fed */
	int64_t rows;     /* compared since the last checkpoint */
	int64_t shift_ns; /* what the elapsed time of those rows is short by */
};

struct audit *audit_new(void);
void audit_free(struct audit *audit);
/* Takes every event, in order. */
void audit_feed(struct audit *audit, const struct event *event);
/* Starts again from a checkpoint of all those events, and compares the rows after `time_ns`. */
void audit_resume(struct audit *audit, const struct checkpoint *past, int64_t time_ns);
struct audit_result audit_result(const struct audit *audit);
