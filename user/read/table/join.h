/* Several runs' rows, joined by barrier. It holds one row of each run at a time. */
#pragma once

#include "read/source/source.h"
#include "read/table/table.h"

struct join_row {
	int64_t barrier;
	int64_t at_ns;
	int64_t elapsed_ns; /* since the first row of any run */
	int64_t skew_ns;    /* across the runs that have the barrier, each by its own clock */
	const char *phase;  /* those of the runs, each once, separated by ; */
	const char *marks;
	const struct table_row *const *rows; /* one for each run; NULL where it lacks the barrier */
	/* For each run, what leads its columns' paths in the wide table: "HOST." or "". */
	const char *const *prefixes;
	size_t count;
};

struct join_handlers {
	void *context;
	/* A result other than 0 ends the join, and is passed on. */
	int (*row)(void *context, const struct join_row *row);
	bool (*forget)(void *context, struct table_column *column); /* as for a table */
	server_lister *list_servers;                                /* the same */
};

struct join;

/* `names` are the runs', for messages. They are only lent, and must outlive the join. */
struct join *join_new(const struct strings *names, const struct join_handlers *handlers, bool raw);
void join_free(struct join *join);
/*
 * Reads the runs to their ends, and flushes `out`, unless NULL, before each wait. Returns 0, the
 * row handler's result, or an error that it logs: -EINVAL if the runs' barriers are not the same.
 */
int join_read(struct join *join, const struct source_options *options, FILE *out);
/* Adds what every run left out, under its name if there are several, or if that is asked for. */
void join_tell(const struct join *join, struct omissions *omissions, bool names_runs);
