/* Reads a run once, for a report or an export: the rows, columns and episodes that were chosen. */
#pragma once

#include "base/option.h"
#include "table/writer.h"
#include "view/replay_episodes.h"

/* It must stand first in a command's settings. */
struct replay_choice {
	char *key;
	char *from;
	char *to;
	struct strings columns;

	/* Set by replay_choice_read(). */
	struct bound earliest;
	struct bound latest;
	struct strings globs;
	bool *matched;
};

extern const struct option_spec replay_options[];

/* Logs why it fails. */
int replay_choice_read(struct replay_choice *choice);
/* After the last run: logs each glob that matched nothing, and fails if none matched. */
int replay_choice_check(const struct replay_choice *choice);
/* Frees what replay_choice_read() set. */
void replay_choice_free(struct replay_choice *choice);

/* Any may be NULL. A negative result, which the handler has logged, ends the replay. */
struct replay_handlers {
	void *context;
	/* Every event, chosen or not, before anything that follows from it. */
	int (*event)(void *context, const struct event *event);
	/* Only those that were chosen. It sets `user`, which stays NULL in the others. */
	void (*column)(void *context, struct table_column *column);
	int (*row)(void *context, const struct table_row *row);
	int (*episode)(void *context, const struct episode *episode);
};

/* Adds what the table left out to `troubles`. Logs why it fails. */
int replay_read(const char *where, struct replay_choice *choice,
		const struct replay_handlers *handlers, struct strings *troubles);
