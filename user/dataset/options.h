/* What a command wants of its sources. */
#pragma once

#include "base/option.h"
#include "read/saved/saved.h"
#include "read/source/selection.h"

enum purpose {
	FOR_ANSWERS, /* a summary or a comparison */
	FOR_PAGE,    /* the same, with the collectors' states, and the busiest processes' columns */
	FOR_TABLE,   /* every row and column as it is, also those that have no time or are labels */
	FOR_RESULTS, /* only what was printed once */
	FOR_NAMES,   /* only which runs make which trials */
};

enum joining {
	JOIN_ALL,       /* runs that overlap in time are the hosts of one trial */
	JOIN_BY_SOURCE, /* only those of one source */
	JOIN_NONE,
};

/* It must stand first in a command's settings. */
struct dataset_options {
	struct source_options source;
	char *from, *to;
	struct strings columns;
	struct saved_options saved;
	struct strings goals;
	bool raw;

	/* Set by the command. */
	enum purpose purpose;
	enum joining joining;
	struct strings named; /* globs for the processes' figures that must be columns */

	/* Set by dataset_options_read(). */
	struct bound earliest, latest;
	struct selection chosen;
};

/* --from, --to, --columns and --key; --as and --presets; and --goal. */
extern const struct option_spec dataset_part_options[], dataset_saved_options[],
	dataset_goal_options[];

/* Logs why it fails. Either way, dataset_options_free() follows. */
int dataset_options_read(struct dataset_options *options);
/* A --goal without its min: or max:. */
const char *dataset_goal_column(const char *goal);
void dataset_options_free(struct dataset_options *options);
