/*
 * Tracks what one collector read and when, and corrects its values accordingly: which are old, over
 * what window a rate was measured, and which collectors the run queue counts. Internal to the
 * table.
 */
#pragma once

#include "read/table/cache.h"
#include "read/table/columns.h"
#include "read/table/uptime.h"

struct run_facts {
	bool raw;
	int64_t began_ns;
	int64_t workload_began_ns; /* 0 unless the stream has that very moment */
	bool knows_boot_clock;
	int64_t boot_offset_ns; /* CLOCK_BOOTTIME minus CLOCK_MONOTONIC */
};

struct pending_reading {
	struct event_reading reading;
	int64_t time_ns;
	bool is_there;
};

/* What the next sample's window starts from. */
struct read_times {
	int64_t live_ns; /* as in the reading */
	int64_t lead_ns; /* from its read to its instant, or NO_DURATION */
	struct uptime_read uptime;
};

/* Set the first three, and leave the rest zero. */
struct readings {
	const struct run_facts *facts;
	int64_t nominal_ns;
	bool is_poll;

	bool has_any;  /* a run of an earlier release has none */
	bool has_span; /* in some reading or other */
	struct pending_reading pending, aside;
	/* Sets of enum counter_file. */
	unsigned seen, ever_visible, copies;
	unsigned skipped; /* in some sample or other */
	unsigned carried; /* read before output that held no record */
	/*
	 * For each file, and then for values of none: from its last read to the start of the
	 * present window. It is NO_DURATION where no rate can be measured from that read.
	 */
	int64_t behind_ns[COUNTER_FILES + 1];
	struct cache cache;
	struct read_times before;
	int64_t last_instant_ns;

	/* The sample that is being read. */
	struct event_reading now;
	struct read_times times;
	int64_t window_ns, wall_ns;
	bool is_stale;      /* or may be */
	bool follows_stale; /* the same */
	unsigned unread;    /* files whose values it printed from its own cache */
	unsigned doubtful;  /* files whose last read has no known time, after this sample */

	int64_t old_cells, unbased_cells, uptime_cells, run_queue_cells;
};

/* Takes the collector's own events, and each EVENT_CHECKPOINT. */
void readings_feed(struct readings *readings, const struct event *event);
/* The tool has been started again. */
void readings_restart(struct readings *readings);
/* Whether the sample before this one is missing from the stream. */
bool readings_follow_gap(const struct readings *readings, const struct event_sample *sample);
/* Before an EVENT_SAMPLE's output is parsed. The window may be NO_DURATION. */
void readings_begin(struct readings *readings, const struct event *sample, int64_t window_ns);
/* Takes its first record. */
void readings_look(struct readings *readings, const struct record *record);
/* For a record that is not looked at, or is lost. */
void readings_pass_over(struct readings *readings);
/* Changes the record's cells, one for each value, from what was printed to what was true. */
void readings_correct(struct readings *readings, const struct record *record,
		      struct table_cell *cells);
struct table_reading readings_describe(const struct readings *readings);
/* `ends_window` unless the tool's window goes on, as it does after a header on its own. */
void readings_end(struct readings *readings, bool ends_window);
void readings_tell(const struct readings *readings, const char *name, struct omissions *omissions);
