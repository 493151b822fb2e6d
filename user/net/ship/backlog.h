/*
 * What a sender has yet to see acknowledged, bounded in bytes. The receiver stores exactly the
 * events that are kept here, so a count of them is all that the two need to agree on.
 *
 * When it fills, it keeps the old and sheds the new: whole samples, and never the headers or the
 * changes of state that give the rest its meaning. An EVENT_LOST counts each gap.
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
/* All the events that it has shed. */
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
