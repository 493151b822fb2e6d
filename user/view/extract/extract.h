/* Reads a run once, for a report or an export: the rows, columns and episodes that were chosen. */
#pragma once

#include "base/option.h"
#include "read/saved/saved.h"
#include "read/table/writer.h"
#include "view/extract/episodes.h"

/* It must stand first in a command's settings. */
struct extract_selection {
	char *key;
	char *from;
	char *to;
	struct strings columns;
	struct saved_options saved;

	/* Set by extract_selection_read(). */
	struct bound earliest;
	struct bound latest;
	struct selection chosen; /* for the caller to free */
};

extern const struct option_spec extract_options[];
/* --as and --presets, for a command that also takes logs saved without lockstep. */
extern const struct option_spec extract_saved_options[];

/* Logs why it fails. */
int extract_selection_read(struct extract_selection *selection);
/* After the last run: logs each glob that matched nothing, and fails if none matched. */
int extract_selection_check(const struct extract_selection *selection);

/* Any may be NULL. A negative result, which the handler has logged, ends the reading. */
struct extract_handlers {
	void *context;
	/* Every event, chosen or not, before anything that follows from it. */
	int (*event)(void *context, const struct event *event);
	/* Only those that were chosen. It sets `user`, which stays NULL in the others. */
	void (*column)(void *context, struct table_column *column);
	int (*row)(void *context, const struct table_row *row);
	int (*episode)(void *context, const struct episode *episode);
	void (*result)(void *context, const struct table_result *result);
	bool skips_states; /* the only episodes are the workload and the marks, which is faster */
};

/*
 * Adds what the table left out to `warnings`. Logs why it fails.
 *
 * Under --as, `where` is a saved log. It is given as a run with one passive collector, no episodes,
 * and only the events EVENT_RUN, which says "saved": true, and EVENT_COLLECTOR. Rows that can't be
 * placed in time are left out. If the log has no date, its first row is at 1970.
 */
int extract_read(const char *where, struct extract_selection *selection,
		 const struct extract_handlers *handlers, struct strings *warnings);
