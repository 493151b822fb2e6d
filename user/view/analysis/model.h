/* What the parts of the report share: every row of every run, held by column. */
#pragma once

#include <math.h>

#include "base/array.h"
#include "base/histogram.h"
#include "base/map.h"
#include "view/extract/extract.h"

/* Of the numbers held, over all runs. Each takes 8 bytes here and about 2 in the page. */
#define REPORT_VALUES_MAX 100000000
#define REPORT_PHASES_MAX 200
#define NO_PHASE (-1)

struct numbers {
	ARRAY_MEMBERS(double);
};

struct report_row {
	int64_t barrier;
	int64_t elapsed_ns;
	int64_t skew_ns; /* or NO_DURATION */
	int64_t least_error_ns;
	int64_t most_error_ns;
	int phase;    /* an index into the report's, or NO_PHASE */
	size_t place; /* among the barriers of all the runs of its side */
};

/* One barrier at which a collector was due. */
struct report_sample {
	size_t row;
	double window_s; /* NAN if it gave no sample */
	bool is_whole;
};

/* A collector, or the run itself for its skew. */
struct report_collector {
	char *name;
	char *preset;
	int64_t every;
	ARRAY(struct report_sample) samples;
	struct report_series *errors;
	/* Of its readings in the rows. */
	int64_t bases[BASIS_SHARED + 1];
	int64_t estimated_instants, estimated_spans;
	struct histogram spans_ns; /* for the run itself, of the longest in each row */
	struct numbers episodes[EPISODE_UNLOCKED + 1]; /* begin, end, ...: us of CLOCK_MONOTONIC */
};

struct report_series {
	struct report_collector *collector;
	char *path;
	char *instance;
	char *name;
	char *unit;
	enum kind kind;
	bool is_own; /* a window, an error, a span or a skew: lockstep's number and not a tool's */
	bool was_total; /* a running total, which is held as its increase per second */
	size_t first;   /* the index of the sample that has its first value */
	struct numbers values;
	size_t id; /* over all runs */
};

struct report_mark {
	char *name;
	int phase; /* NO_PHASE for an instant */
	int depth;
	int64_t begin_ns; /* CLOCK_MONOTONIC */
	int64_t end_ns;
	bool never_ended;
	json_t *fields;
};

struct report_run {
	const char *name;
	json_t *summary;
	json_t *notices; /* of [time_ns, text] */
	struct strings warnings;
	int64_t period_ns;
	int64_t offset_ns;
	/* The instant at which elapsed_ns is 0, on CLOCK_MONOTONIC and on the wall clock. */
	int64_t origin_ns;
	int64_t origin_wall_ns;
	ARRAY(struct report_row) rows;
	struct report_collector *own;
	struct report_collector *collectors[COLLECTORS_MAX];
	ARRAY(struct report_series *) series;
	ARRAY(struct report_mark) marks;
	bool has_spans;
	struct report_mark workload; /* only its times */
	size_t side;                 /* runs of one side are joined; sides are compared */
	int64_t shift_ns;            /* from its side's first row to its own */
};

struct report_phase {
	char *path;
	int parent; /* the phase that holds it, or NO_PHASE */
	bool is_span;
	int shown; /* its place in the page, or NO_PHASE */
};

struct report {
	ARRAY(struct report_run) runs;
	size_t side_count;
	ARRAY(struct report_phase) phases;
	struct map phase_index; /* by path */
	int shown_count;
	size_t series_count;
	size_t values;
	struct strings notes; /* what the report itself left out */
};

/* Adds the phase if it is new. NO_PHASE for "". */
int report_phase(struct report *report, const char *path);
struct report_series *report_add_series(struct report *report, struct report_run *run,
					struct report_collector *collector, const char *name);
/* Sets its value at a sample that is later than any so far. */
void report_set(struct report *report, struct report_series *series, size_t sample_index,
		double value);
/* `path` is a span's, and NULL for an instant. Takes over the mark's fields. */
void report_add_mark(struct report *report, struct report_run *run, const char *name,
		     const char *path, struct report_mark mark);
void report_free(struct report *report);
