/*
 * One host's events in, rows of true numbers out: a row for each measured barrier, as soon as its
 * EVENT_BARRIER is fed and the passive sources have covered it. The stream may start with a
 * checkpoint and may never end. It logs nothing.
 */
#pragma once

#include <jansson.h>

#include "base/strings.h"
#include "event/context.h"
#include "parse/field.h"
#include "read/source/when.h"
#include "read/table/omissions.h"

#define COLUMNS_KEPT_MAX 131072

/* It lasts as long as its table. */
struct table_collector {
	int index;
	const char *name;
	const char *preset; /* NULL for one that the generic parser reads */
	const char *command;
	int64_t every;
	int64_t tails;                     /* times so far that a pause has cut a record in two */
	const struct preset *described_by; /* for its facts; until it is declared anew */
};

/* Columns that are lockstep's and not the tool's, in the order in which they are shown. */
enum own_column {
	OWN_COLUMN_NONE,
	OWN_COLUMN_WINDOW,
	OWN_COLUMN_AGE,
	OWN_COLUMN_SPAN,
	OWN_COLUMN_ESTIMATED, /* 1 where the instant or the span was; only once one has been */
	OWN_COLUMNS,
};

/* It lasts as long as its table, unless the handler `forget` lets it go. */
struct table_column {
	size_t index; /* from 0, in the order in which the columns were announced */
	const struct table_collector *collector;
	const char *instance; /* "" if there is none. Not encoded */
	const char *name;
	const char *path; /* COLLECTOR.NAME or COLLECTOR.INSTANCE.NAME, as in the wide table */
	const char *unit; /* "" if there is none, or it is not known */
	enum kind kind;
	bool is_label; /* a number that names something, and gets no statistics */
	bool is_of_process;
	enum own_column own;
	/* It is zero in the whole samples from before it was announced: iostat -z hid it. */
	bool was_zero;
	/*
	 * Its last value before the first row, from which a total's first increase is measured, and
	 * when that was read, on the host's CLOCK_MONOTONIC. The time is 0 if there is none.
	 */
	double before;
	int64_t before_ns;
	bool starts_at_zero; /* a total that appeared after the first row, so that value is 0 */
	void *user;          /* the handlers' own; starts NULL */
};

struct table_cell {
	struct table_column *column;
	double value; /* NAN where the tool says that it has none, or printed an old one */
	/*
	 * 0 as a rule. For a file that is not read in every sample: the longer window of a rate or
	 * a count, or NO_DURATION in a sample that did not read it.
	 */
	int64_t window_ns;
};

enum table_outcome {
	TABLE_SAMPLED,
	TABLE_MISSED,     /* it was due, and gave no sample */
	TABLE_DAMAGED,    /* bytes of its sample are lost, or mixed with another's */
	TABLE_SINCE_BOOT, /* it had just been restarted */
	TABLE_UNREAD,     /* its sample holds no record that can be tied to the barrier */
	TABLE_STALE,      /* it read copies that were not refreshed for it, or may have */
	TABLE_OUTCOMES,
};

/* When a sample's data left the kernel. It began at the barrier plus the sample's error. */
struct table_reading {
	enum basis basis;
	int64_t span_ns; /* or NO_DURATION */
	bool is_estimated, span_is_estimated;
};

/* One collector's part of a row. */
struct table_sample {
	const struct table_collector *collector;
	enum table_outcome outcome;
	enum miss miss;    /* why, for TABLE_MISSED */
	bool is_passive;   /* its share of whatever samples reach into the row */
	int64_t error_ns;  /* see table_sample_has_instant() */
	int64_t early_ns;  /* its row's */
	int64_t window_ns; /* or NO_DURATION */
	enum align align;
	struct table_reading reading;
	bool is_whole; /* every line of it was understood */
	/* At worst it has a title line, or is shorter than usual, as when a process goes idle. */
	bool seems_whole;
	bool follows_stale;             /* so it has only its levels */
	const struct table_cell *cells; /* its part of the row's */
	size_t cell_count;
};

struct table_row {
	const char *host;
	int64_t barrier;
	int64_t epoch;
	int64_t at_ns;   /* the barrier, on the wall clock; NO_TIME only for a saved log */
	int64_t time_ns; /* the same on CLOCK_MONOTONIC; in a log, on a clock of its own, or NO_TIME
			  */
	struct moment moment; /* its place among the stream's events */
	int64_t elapsed_ns;   /* since the first row, whatever the wall clock did; or NO_DURATION */
	int64_t period_ns;
	int64_t offset_ns;
	int64_t late_ns, early_ns; /* as in struct event_barrier */
	int64_t skew_ns;           /* or NO_DURATION */
	bool locked;
	bool has_workload;  /* the run has one */
	double in_workload; /* the share of the row's time in which it ran */
	/* The spans that cover most of the period that ends here, outermost first: "build/link". */
	const char *phase;
	const char *marks; /* the instants in that period, and spans too short for a phase: "a;b" */
	const struct table_sample *samples; /* of the collectors that were due, by index */
	size_t sample_count;
	const struct table_cell *cells; /* a column that has no cell is missing */
	size_t cell_count;
};

/* A span is reported at its beginning and again at its end, with the same id. */
struct table_mark {
	enum edge edge;
	int64_t id;
	int64_t number; /* as its events have it, or 0 */
	const char *name;
	const char *path;   /* its name, after those of the spans that it began in: "build/link" */
	int depth;          /* how many those are */
	const char *fields; /* a JSON object: those of this edge */
	const char *begin_fields;
	int64_t begin_ns; /* wall clock. For one that began before the stream did, as restated */
	int64_t end_ns;   /* NO_TIME at EDGE_BEGIN */
	int64_t begin_time_ns, end_time_ns; /* the same two, on CLOCK_MONOTONIC */
	bool never_ended;                   /* EDGE_END, because the stream did */
};

/* Any may be NULL. Rows and marks are lent. */
struct table_handlers {
	void *context;
	/* Called before the first row that has it. */
	void (*column)(void *context, struct table_column *column);
	void (*row)(void *context, const struct table_row *row);
	void (*mark)(void *context, const struct table_mark *mark);
	/*
	 * Processes come and go, and their columns with them. Once a collector has thousands, this
	 * is offered those that are long unused: true frees one, and it is new if it returns.
	 * Without it, memory grows until a collector has COLUMNS_KEPT_MAX unused ones; new ones are
	 * then left out, and counted.
	 */
	bool (*forget)(void *context, struct table_column *column);
};

/* A figure that a collector printed once, such as a benchmark's final throughput. */
struct table_result {
	const struct table_collector *collector;
	char *name; /* INSTANCE.COLUMN, encoded as in a path */
	char *instance, *column, *unit;
	double value;
	/* For results.c, if it is printed again. */
	double sum;
	int64_t rounds, round;
};

struct table;

/* The usual handler for `forget`: it lets go of each column whose `user` is NULL. */
bool table_forget_unused(void *context, struct table_column *column);

/* `raw` keeps values as the tools printed them: none is rescaled, or left out as stale. */
struct table *table_new(const struct table_handlers *handlers, bool raw);
void table_free(struct table *table);
/*
 * From now on, rows come only from table_give_row(), and each is valid until the table is next
 * used.
 */
void table_give_on_request(struct table *table);
/* Adds the programs whose time as `other` processes came before their first reply as servers. */
typedef void server_lister(const char *run, struct strings *names);
/*
 * Before any event: the rows also get the columns tasks.OWNER.STATE, and wait for them. If the run
 * follows its tasks, `list_servers` is asked once, unless it is NULL. `run` is lent.
 */
void table_add_tasks(struct table *table, server_lister *list_servers, const char *run);
/* Gives the handler the next row. Returns false if none is ready. */
bool table_give_row(struct table *table);
/* Takes every event, in order. */
void table_feed(struct table *table, const struct event *event);
/* Ends the wait of the rows, and the spans that are open. EVENT_END does it too. */
void table_finish(struct table *table);
const struct stream_context *table_context(const struct table *table);
/* The moment of the first row that waits for a passive source, or NEVER. */
int64_t table_waiting_since_ns(const struct table *table);
/* NULL if no collector with this index has been declared. */
const struct table_collector *table_collector(const struct table *table, int index);
/* NULL past the last. */
const struct table_result *table_result(const struct table *table, size_t index);
/* Adds what was lost, left out or not understood so far: of a collector, or of NO_COLLECTOR. */
void table_tell_of(const struct table *table, int collector, struct omissions *omissions);
/* The same of them all. */
void table_tell(const struct table *table, struct omissions *omissions);
/* Only what there was no room for. */
void table_limit_warnings(const struct table *table, struct strings *sentences);
/* A new reference: the fields of both its edges. */
json_t *table_mark_fields(const struct table_mark *mark);

/* The time that a row covers, by the clock of its `time_ns`. */
static inline int64_t table_row_begin_ns(const struct table_row *row)
{
	return row->time_ns - row->period_ns + row->late_ns;
}

static inline int64_t table_row_end_ns(const struct table_row *row)
{
	return row->time_ns - row->early_ns;
}

static inline bool table_sample_has_instant(const struct table_sample *sample)
{
	return sample->outcome != TABLE_MISSED && !sample->is_passive;
}

/* When its totals were read, by the clock of `barrier_ns`. A passive source's are older. */
int64_t table_sample_instant_ns(const struct table_sample *sample, int64_t barrier_ns);
/* The value under a column's path; NAN if it is missing. It searches the row. */
double table_row_find(const struct table_row *row, const char *path);
/* The longest span of its readings, or NO_DURATION. */
int64_t table_row_span_ns(const struct table_row *row);
