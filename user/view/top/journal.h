/*
 * The events that `top` can look back on. Those of a trace that can be read again stay on the disk,
 * and the journal only notes where; any others are kept in memory, for as long as they fit.
 */
#pragma once

#include "read/source/source.h"

struct journal;

/* `where` is only lent. With NULL, the events are kept in memory. */
struct journal *journal_new(const char *where);
void journal_free(struct journal *journal);
/* Takes every event, in order, with the place of its source after giving it. */
void journal_add(struct journal *journal, const struct event *event, struct source_place place);
/* Drops events in memory that are before `time_ns`, and more until the rest fit in `bytes`. */
void journal_trim(struct journal *journal, int64_t time_ns, size_t bytes);
/* The events lie in pages, oldest first. This is the last that has any at or before `time_ns`. */
size_t journal_find(const struct journal *journal, int64_t time_ns);
void journal_read(const struct journal *journal, size_t page, event_visitor *visit, void *context);
