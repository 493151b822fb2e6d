/* The history of a whole source: from its index if that can be believed, or else by reading it. */
#pragma once

#include "state/history.h"
#include "state/model.h"

/* A zeroed struct is empty. */
struct chronicle {
	struct history *history;
	struct {
		struct grid grid;
		struct moment first;
		struct moment last;
		bool is_growing;
	} extent;
	struct strings troubles;
	int error; /* logged. What was read before it is good */
};

struct chronicle_request {
	const char *where;
	char *key;
	struct rules *rules;
	bool has_own_rules;
	/* The part that will be asked about. The history may end soon after it. */
	struct bound from;
	struct bound to;
};

/* Logs why it fails. */
int chronicle_open(struct chronicle *chronicle, const struct chronicle_request *request);
void chronicle_close(struct chronicle *chronicle);

#define AUTO_CHRONICLE __attribute__((cleanup(chronicle_close)))
