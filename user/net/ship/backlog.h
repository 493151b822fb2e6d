/*
 * The events that the receiver has not yet acknowledged, bounded in bytes. The receiver stores
 * exactly these events, so the two sides need only agree on a count. When it is full, it keeps the
 * old and drops new samples whole, but never the headers or changes of state that the rest depend
 * on. An EVENT_LOST counts each gap.
 */
#pragma once

#include <jansson.h>

#include "event/spool.h"

struct backlog;

struct backlog *backlog_new(size_t limit_bytes);
void backlog_free(struct backlog *backlog);
void backlog_add(struct backlog *backlog, const struct event *event);
bool backlog_is_shedding(const struct backlog *backlog);
/* The events that are kept and not yet acknowledged. */
int64_t backlog_count(const struct backlog *backlog);
/* How many events it has dropped in all. */
int64_t backlog_lost(const struct backlog *backlog);
/* A new reference to the summary of what is acknowledged. */
json_t *backlog_summary(const struct backlog *backlog);

/* The next event to send, lent; or NULL. */
const struct spooled *backlog_next(struct backlog *backlog);
/*
 * Frees the first `count` events of the stream. Returns false, doing nothing, if that is fewer than
 * were acknowledged before, or more than were ever sent.
 */
bool backlog_acknowledge(struct backlog *backlog, int64_t count);
/* Sends again all that is not acknowledged. */
void backlog_rewind(struct backlog *backlog);
/*
 * For a receiver that no longer has what it acknowledged: begins a new stream, counted from zero,
 * with a checkpoint and an EVENT_LOST in place of those events.
 */
void backlog_start_over(struct backlog *backlog);
