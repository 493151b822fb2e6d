/* The history of a whole source: from its index if that is valid, or else by reading it. */
#pragma once

#include "read/state/history.h"
#include "read/state/model.h"

/* A zeroed struct is empty. */
struct source_history {
	struct history *history;
	struct {
		struct grid grid;
		struct moment first;
		struct moment last;
		bool is_growing;
	} extent;
	struct strings warnings;
	int error; /* logged. What was read before it is good */
};

struct source_history_request {
	const char *where;
	char *key;
	struct rules *rules;
	bool has_own_rules;
	/* The part that will be asked about. The history may end soon after it. */
	struct bound from;
	struct bound to;
};

/* Logs why it fails. */
int source_history_open(struct source_history *loaded,
			const struct source_history_request *request);
void source_history_close(struct source_history *loaded);

#define AUTO_SOURCE_HISTORY __attribute__((cleanup(source_history_close)))
