/*
 * Several runs' rows, joined by barrier. It holds one row of each run at a time, so it says which
 * run's events it needs next. With one run, it is that run's table.
 */
#pragma once

#include "read/source/source.h"
#include "read/table/table.h"

struct join_row {
	int64_t barrier;
	int64_t at_ns;
	int64_t elapsed_ns; /* since the first row of any run */
	int64_t skew_ns;    /* across the runs that have the barrier, each by its own clock */
	const char *phase;  /* those of the runs, each once, parted by ; */
	const char *marks;
	const struct table_row *const *rows; /* one for each run; NULL where it lacks the barrier */
	/* For each run, what leads its columns' paths in the wide table: "HOST." or "". */
	const char *const *prefixes;
	size_t count;
};

/* As for a table; `run` is an index. A column is announced before its prefix is known. */
struct join_handlers {
	void *context;
	void (*column)(void *context, size_t run, struct table_column *column);
	/* A result other than 0 ends the join, and is passed on. */
	int (*row)(void *context, const struct join_row *row);
	void (*mark)(void *context, size_t run, const struct table_mark *mark);
	bool (*forget)(void *context, size_t run, struct table_column *column);
};

struct join;

/* `names` are the runs', for messages. They are only lent, and must outlive the join. */
struct join *join_new(const struct strings *names, const struct join_handlers *handlers, bool raw);
void join_free(struct join *join);
/* The run whose next event is needed, or -1 when all have ended and every row is out. */
int join_wanted(const struct join *join);
/*
 * Takes the wanted run's next event, or NULL for its end. Returns 0, the row handler's result, or
 * -EINVAL, which it logs, if the runs' barriers are not the same instants.
 */
int join_feed(struct join *join, const struct event *event);
/* Opens the runs by their names, and feeds the join until it ends. Logs why it fails. */
int join_read(struct join *join);
/* The same with options for every run. `out`, unless NULL, is flushed before each wait. */
int join_read_with(struct join *join, const struct source_options *options, FILE *out);
const struct table *join_table(const struct join *join, size_t run);
/* Those of every run, led by its name if there are several. */
void join_warnings(const struct join *join, struct strings *sentences);
