/* An event as users see it: fields by name, for expressions, for JSON and for a line of text. */
#pragma once

#include <jansson.h>

#include "event/context.h"
#include "expr/expr.h"

/* Follows a stream, to know its collectors' names, and looks at its latest event. */
struct event_view;

struct event_view *event_view_new(void);
void event_view_free(struct event_view *view);
/* The event is lent until the next call. */
void event_view_show(struct event_view *view, const struct event *event);
const struct stream_context *event_view_context(const struct event_view *view);
/* Missing if the event has no such field, or its value is not defined. Text is lent. */
struct value event_view_get(struct event_view *view, const char *name);
/* The fields, for expr_evaluate(). */
struct expr_scope event_view_scope(struct event_view *view);
/* A new reference. */
json_t *event_view_json(struct event_view *view);
/* One line, without its newline, that is safe on a terminal. */
void event_view_print(struct event_view *view, struct buffer *out);
