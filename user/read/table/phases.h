/* Spans and instants, and the phase that they give each row. For the table's own use. */
#pragma once

#include "read/table/table.h"

/* Spans that are open, or that ended since the last row. Later ones are counted. */
#define PHASES_MARKS_MAX 4096

struct phases;

struct phases *phases_new(const struct table_handlers *handlers);
void phases_free(struct phases *phases);
/* Takes EVENT_MARK and EVENT_CHECKPOINT. */
void phases_feed(struct phases *phases, const struct event *event);
/* Sets the phase and the marks of a row, from its time and period. They last until the next call.
 */
void phases_name(struct phases *phases, struct table_row *row);
void phases_finish(struct phases *phases, int64_t wall_ns);
void phases_warnings(const struct phases *phases, struct strings *sentences);
