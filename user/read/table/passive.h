/*
 * Gives each record of a passive source a time and a window, and divides the records among the
 * rows. Internal to the table. Times are on CLOCK_MONOTONIC.
 */
#pragma once

#include "read/table/blend.h"

/* A row waits this long for a sample that covers its end, or three of the source's intervals. */
#define PASSIVE_WAIT_NS (10 * SECOND)

/* One of a burst's, until the burst is over. */
struct passive_record {
	struct cells cells;
	int64_t serial;
	struct stamp stamp;
	int64_t window_ns; /* by the tool's own clock, or 0 */
	bool since_boot, is_whole;
};

/* Set `blend.keeps_latest` for --raw, and leave the rest zero. A time of 0 is none. */
struct passive {
	struct blend blend;
	ARRAY(struct passive_record) burst;
	int64_t nominal_ns;
	int64_t launched_ns;
	int64_t earliest_ns;  /* before which the source can have done nothing */
	int64_t interval_ns;  /* the last window */
	int64_t open_ns;      /* the first write of a burst that is not over */
	int64_t burst_ns;     /* and of the last that is */
	int64_t last_ns;      /* the last record's time, where the next window begins */
	int64_t first_row_ns; /* of the measured part */
	int64_t row_ns;       /* the last measured one that was taken */
	bool has_exited;
	bool has_values;
	bool has_windows;      /* it has given a rate or a count */
	bool first_is_open;    /* the first record's window is only known from the second */
	bool doubts_stamps;    /* they are too coarse for its pace */
	int64_t damaged, late; /* samples */
};

/* Takes the source's own events, but for its bursts. */
void passive_feed(struct passive *passive, const struct event *event);
void passive_add(struct passive *passive, struct columns *columns, const struct record *record);
/* Gives the burst's records their times. They are dropped unless it `is_sound`. */
void passive_end_burst(struct passive *passive, const struct event *sample, int64_t run_began_ns,
		       bool is_sound);
/* Whether a measured row that ends at `end_ns` has all that it will get, or has waited enough. */
bool passive_is_ready(struct passive *passive, int64_t end_ns, int64_t now_ns);
/* Adds its cells of a row, and fills in the sample. Returns false if it has none. */
bool passive_take(struct passive *passive, struct columns *columns, const struct table_row *row,
		  bool is_measured, struct table_sample *sample, struct cells *cells);
void passive_tell(const struct passive *passive, const char *name, struct omissions *omissions);
void passive_free(struct passive *passive);
