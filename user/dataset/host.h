/* One run, or one saved log: what one host recorded of a trial, held by column. */
#pragma once

#include <math.h>

#include "base/map.h"
#include "base/number.h"
#include "dataset/store/accounts.h"
#include "preset/declared.h"
#include "quantity/unit.h"
#include "read/state/episodes.h"
#include "trace/outcome.h"

enum column_role {
	COLUMN_TOOL,
	COLUMN_PROCESS, /* a tool's figure of one process: it has values only while that lives */
	COLUMN_OWN, /* a window, an error, a span or a skew: lockstep's number and not a tool's */
	COLUMN_MEASURE, /* computed by the rules, from whichever tool the run has */
	COLUMN_PROGRAM, /* the sum over the processes of one name */
	COLUMN_TASKS,   /* an owner's threads in one state */
};

struct column {
	struct host_collector *collector;
	char *path; /* its name in the table, without the host's prefix */
	char *instance, *name, *unit;
	enum kind kind;
	enum column_role role;
	enum own_column own;
	bool is_label, has_values;
	bool was_zero, starts_at_zero; /* these four are as in the table's column */
	double before;
	int64_t before_ns;
	struct values values;     /* by row */
	struct values *windows_s; /* NULL, or NAN, where the window is its sample's */
	/* A tool's readings by edge, or a computed column's values by part; or NULL. */
	struct values *edges;

	/* These are settled once all is loaded. */
	size_t id;           /* over all the hosts */
	double factor;       /* to the unit that the other hosts have for it */
	char *usual_path;    /* as the tool's usual form spells it; NULL if that is the same */
	const char *subject; /* columns with one subject count the same thing; or NULL */
	bool is_peak, more_is_better;
	int64_t step_ns; /* the time that its source can just resolve, if that is long; or 0 */
	double watts;    /* in one of its units, or joules for a count; 0 if it measures no power */
	/* A program's first row is of a process that had just begun; its last, of one just ended.
	 */
	bool begins_late, ends_early;
	const struct measured *measured; /* a measure's, which the analysis owns */
};

/* What a collector gave in a row. It is 0 where it was not due. */
enum sample_flag {
	SAMPLE_OUTCOME = 7, /* an enum table_outcome */
	SAMPLE_DUE = 8,
	SAMPLE_WHOLE = 16, /* these two are as in the table's sample */
	SAMPLE_SEEMS_WHOLE = 32,
	SAMPLE_AFTER_CUT = 64, /* a pause has cut one of the collector's records by now */
	SAMPLE_TIMED = 128,    /* it has an instant */
	SAMPLE_ESTIMATED = 256,
	SAMPLE_SPAN_ESTIMATED = 512,
	SAMPLE_BASIS = 1024, /* times an enum basis, of which there are four */
	SAMPLE_AFTER_STALE = 4096,
	SAMPLE_COMPLETE = 8192, /* what it lacks was idle or absent, and was not lost */
};

enum sample_field {
	SAMPLE_FLAGS,
	SAMPLE_WINDOW_S,
	SAMPLE_LAG_NS, /* from the barrier to the instant of its totals */
	SAMPLE_SPAN_NS,
	SAMPLE_FIELDS
};

/* As in struct event_edge. The times count from its `at_ns`. */
enum edge_field {
	EDGE_LAG_NS,
	EDGE_WINDOW_S,
	EDGE_AFTER_NS,
	EDGE_FIELDS
};

struct process {
	char *instance; /* "42:make" */
	uint32_t last_row;
};

/* A record for each process in each sample that lists it, in order. */
struct process_table {
	ARRAY(struct process) processes;
	struct values rows, ids;        /* by record */
	ARRAY(struct column *) figures; /* their values are by record too */
};

/* A figure that was printed once, such as a benchmark's final throughput. */
struct result {
	char *path, *instance, *name, *unit;
	double value;
	bool more_is_better;
};

/* A collector; or the host's own, which has the columns of no collector. */
struct host_collector {
	struct host *host;
	int index;
	char *name;
	int64_t bytes; /* of its output, as a guide to the work of reading it */

	/* The rest is there only once it is loaded. */
	bool is_loaded;
	struct store store;
	char *declaration; /* the data of its EVENT_COLLECTOR */
	int64_t every;
	bool is_poll, is_passive;
	struct values fields[SAMPLE_FIELDS];    /* by row */
	struct values edge_fields[EDGE_FIELDS]; /* by edge */
	ARRAY(struct column *) columns;
	struct process_table processes;
	ARRAY(struct result) results;
	struct omissions omissions;

	struct declared declared;
	const struct preset *preset; /* or NULL */
	uint16_t *flags; /* by row, from before any were left out; NULL for the host's own */
	bool is_chosen;  /* --columns leaves it something */
};

struct mark {
	char *name;
	char *path;   /* a span's; NULL for an instant */
	char *fields; /* JSON, or NULL */
	int depth;
	int64_t begin_ns, end_ns; /* CLOCK_MONOTONIC */
	bool never_ended;
	int phase;    /* among the dataset's, or NO_PHASE */
	int64_t span; /* as its events number it, or 0 */
};

struct notice {
	int64_t time_ns;
	char *text;
};

/* The table's texts, from a row up to that of the next. */
struct row_names {
	size_t row;
	char *phase, *marks;
};

/* The begins and ends of one kind of episode, in microseconds of CLOCK_MONOTONIC. */
struct states {
	int collector;
	enum episode_kind kind;
	struct values edges;
};

/* In a host's elapsed time. */
struct stretch {
	int64_t begin_ns, end_ns;
};

struct stored_edge {
	int64_t at_ns; /* CLOCK_MONOTONIC */
	int64_t cause;
};

struct edge_list {
	ARRAY_MEMBERS(struct stored_edge);
};

/* Of a row that edges cut. */
struct row_part {
	struct stretch stretch;
	size_t row;
	ssize_t edge; /* that ends it; or -1 where the row does */
};

/* The time that a host spent in a phase: stretches, in order and apart. */
struct extent {
	ARRAY_MEMBERS(struct stretch);
};

enum resource {
	RESOURCE_CPU,
	RESOURCE_MEMORY,
	RESOURCE_READ,
	RESOURCE_WRITE,
	RESOURCES,
};

/* The processes that have one name. */
struct program {
	char *name;
	size_t processes;
	double weight;                  /* how busy it was, for ranking */
	struct column *used[RESOURCES]; /* CPUs, bytes, and bytes per second; each may be NULL */
};

enum row_field {
	/* Integers, in a union bits. */
	ROW_BARRIER,
	ROW_AT_NS,
	ROW_ELAPSED_NS,
	/* NAN where they are not known. */
	ROW_SKEW_NS,
	ROW_LEAST_ERROR_NS,
	ROW_MOST_ERROR_NS,
	ROW_IN_WORKLOAD,
	ROW_FIELDS
};

/* It must not move. */
struct host {
	char *path; /* as the user named it */
	int error;  /* that ended the reading, after the rows that it has */

	struct store store;
	char *name;
	json_t *manifest; /* as run.json has it */
	char *command;    /* the workload's, or NULL */
	pid_t workload_pid;
	struct stretch workload; /* on CLOCK_MONOTONIC; empty if there was none */
	bool has_workload_column;
	int64_t period_ns, offset_ns;
	int64_t late_ns, early_ns; /* by which its first row and its last are short */
	/* The instant at which the elapsed time is 0, on CLOCK_MONOTONIC and on the wall clock. */
	int64_t origin_ns, origin_wall_ns;
	size_t stored_rows;
	struct values fields[ROW_FIELDS];
	ARRAY(struct row_names) names;
	ARRAY(struct mark) marks;
	struct edge_list edges;
	ARRAY(struct notice) notices;
	ARRAY(struct host_collector *) collectors;
	struct accounts accounts;
	struct omissions omissions; /* those of no collector */

	struct store states_store;
	ARRAY(struct states *) states;

	/* These are settled once all is loaded. Row 0 is the first that --from leaves. */
	size_t skipped_rows, rows;
	int64_t *elapsed_ns; /* by row; those that were skipped lie before it */
	ARRAY(struct row_part) parts;
	struct outcome outcome;
	double cpus;
	int64_t tolerance_ns; /* of its alignment; 0 if its times are only a tool's own */
	bool has_no_rows;     /* its one row only stands in, since it has a cost or results */
	struct trial *trial;
	char *prefix;     /* of its columns: "HOST." where several are joined, or "" */
	char *label;      /* the same for people; "" for a host that is alone */
	int64_t shift_ns; /* from its trial's first row to its own */
	uint32_t *places; /* of its rows, among the trial's; NULL if it is alone */
	struct store derived;
	struct host_collector own;
	ARRAY(struct column *) columns; /* of all its collectors */
	struct map paths;               /* of those */
	struct extent whole;            /* all that its rows cover */
	struct extent working;          /* its workload's time, or else the same */
	struct extent *phases;          /* one for each of the dataset's */
	struct phase_usage *usage;      /* see usage_in() */
	ARRAY(struct program) programs;
	bool has_resource[RESOURCES]; /* a collector reported it for each process */
};

struct host *host_new(const char *path);
struct host_collector *host_add_collector(struct host *host, int index, const char *name);
/* NULL if it has none with that index. */
struct host_collector *host_collector_at(const struct host *host, int index);
/* Copies the texts of `like`, and all that comes before its values, which go to the store. */
struct column *column_new(const struct column *like, struct store *store);
void column_free(struct column *column);
/* Once it is loaded: works out what follows from what was stored. */
void host_settle(struct host *host);
/* Keeps only these rows, and only the marks that reach into them. */
void host_crop(struct host *host, size_t from, size_t until);
/* Gives a computed column a value for each part. */
void column_set_parts(struct column *column, const double *parts);
/* Adds a column that is settled or computed, and looks up its facts. */
struct column *host_list_column(struct host *host, struct column *column);
/* Adds one that has a value for each row. */
struct column *host_add_computed(struct host *host, const struct column *like, const double *rows);
/* By its path, with or without the host's prefix. NULL if the host has no values of it. */
const struct column *host_find_column(const struct host *host, const char *path);
/* A setting of the machine, such as "cpu.online". NULL if the run did not record it. */
const char *host_setup(const struct host *host, const char *name);
/* Whether more of it is better, by the facts of the collector's preset. */
bool collector_wants_more(const struct host_collector *collector, const char *instance,
			  const char *name, const char *unit);
void host_free(struct host *host);

static inline double seconds_of(int64_t duration_ns)
{
	return (double)duration_ns / SECOND;
}

/* Negative if they lie apart. */
static inline int64_t stretch_overlap_ns(struct stretch one, struct stretch other)
{
	return min64(one.end_ns, other.end_ns) - max64(one.begin_ns, other.begin_ns);
}

/* The time that a row covers. */
static inline struct stretch row_stretch(const struct host *host, size_t row)
{
	size_t stored = row + host->skipped_rows;

	return (struct stretch){
		host->elapsed_ns[row] - host->period_ns + (stored == 0 ? host->late_ns : 0),
		host->elapsed_ns[row] - (stored + 1 == host->stored_rows ? host->early_ns : 0)};
}

static inline bool host_has_workload(const struct host *host)
{
	return host->workload.end_ns > host->workload.begin_ns;
}

static inline unsigned sample_at(const struct host_collector *collector, ssize_t row)
{
	return collector->flags ? collector->flags[row + (ssize_t)collector->host->skipped_rows]
				: SAMPLE_DUE | SAMPLE_WHOLE | SAMPLE_COMPLETE;
}

/* Whether it is the output of the workload, under --capture. */
static inline bool collector_is_captured(const struct host_collector *collector)
{
	return strcmp(collector->name, CAPTURED_NAME) == 0;
}
