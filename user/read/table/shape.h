/*
 * The order of the values in a collector's records. Once that is steady, it shows where a pause
 * has cut one record in two. Internal to the table.
 */
#pragma once

#include "parse/parser.h"

enum shape_fit {
	SHAPE_WHOLE, /* or of another shape */
	SHAPE_HEAD,  /* it starts as usual, and stops short */
	SHAPE_TAIL,  /* it goes on where a head stopped */
};

/* A zeroed struct knows nothing. */
struct shape {
	ARRAY(uintptr_t) fields; /* only compared, since they may have been freed */
	int repeats;
	bool is_interrupted;
	size_t stopped_at; /* after a head; else 0 */
};

/* Takes each record, in order. */
enum shape_fit shape_judge(struct shape *shape, const struct record *record);
/* The next record does not follow the last. */
void shape_interrupt(struct shape *shape);
void shape_free(struct shape *shape);
