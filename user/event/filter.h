/* Expressions over the fields of an event. */
#pragma once

#include "event/view.h"

/* Whether any type of event has such a field. */
bool event_filter_knows(const char *name);
/* Refuses a field that no event has, and a label that it never takes. Explains in `why`. */
int event_filter_check(const struct expr *expr, const struct expr_use *use, struct buffer *why);
/* expr_parse(), and a check of every name. */
int event_filter_parse(const char *text, struct expr **out, struct buffer *why);
/* A NULL filter matches every event. */
bool event_filter_matches(const struct expr *filter, struct event_view *view);
