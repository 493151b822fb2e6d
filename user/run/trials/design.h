/* How many rounds an experiment gets. Under --repeat auto, trials.json keeps that as its `design`.
 */
#pragma once

#include <jansson.h>

#include "run/trials/trials.h"

enum design_ending {
	ENDING_NONE,
	ENDING_DECIDED, /* by a look; other goals may take it further */
	ENDING_STUCK,   /* the same */
	ENDING_BUDGET,
	ENDING_COUNT, /* a --repeat with a number took it over */
};

struct design {
	bool is_sequential; /* it was begun under --repeat auto, with several cases */
	bool is_open;       /* this invocation may add rounds until it knows */
	enum design_ending ending;
	int64_t rounds; /* that are planned so far */
	double alpha;   /* for the intervals of the rounds that it has */
	int64_t spent_ns;
};

/* `begun` is the highest round that has a run, and `stored` the plan's design, or NULL. */
struct design design_settle(const struct trials *trials, const json_t *stored, int64_t begun);
/* Whether the budget has no room for another round. */
bool design_is_spent(const struct design *design, const struct trials *trials);
/* Returns a new reference. */
json_t *design_json(const struct design *design);
