/*
 * The subscribers' shared queue. An event is stored once, with a count of the subscribers whose
 * filter it matched, and freed when the last of them has fetched it. One that falls behind loses
 * its oldest events, and finds an EVENT_LOST in their place. One thread makes all the calls.
 */
#pragma once

#include <poll.h>

#include "event/event.h"
#include "expr/expr.h"

#define SUBSCRIBERS_MAX 256
#define DEPTH_DEFAULT 65536
#define DEPTH_MAX 1000000

struct subscribers;
struct subscriber;

struct subscribers *subscribers_new(size_t limit_bytes);
/* Its subscribers must have left. */
void subscribers_free(struct subscribers *subscribers);
/* Lets subscribers replay the trace in a run directory, if it has one. It is only lent. */
void subscribers_offer_trace(struct subscribers *subscribers, int directory);
/* Says what the replays wait for, and returns the time at which they stop waiting. */
int64_t subscribers_wait_for(struct subscribers *subscribers, struct pollfd *ready);
void subscribers_publish(struct subscribers *subscribers, const struct event *event);
/* How many events have been published. */
int64_t subscribers_position(const struct subscribers *subscribers);
/* The memory that counts against the limit. */
size_t subscribers_bytes(const struct subscribers *subscribers);
/* Whether the stream would lose its meaning without the event, which then passes every filter. */
bool subscribers_always_get(const struct event *event);

/* It gets a checkpoint, then what is published from now on. NULL if there is no room. */
struct subscriber *subscribers_add(struct subscribers *subscribers);
/* The same, but it gets the whole run from the trace, if one has been offered. */
struct subscriber *subscribers_add_from_start(struct subscribers *subscribers);
/* Whether it has yet to find the run's end in the trace. */
bool subscriber_is_replaying(const struct subscriber *subscriber);
void subscriber_leave(struct subscriber *subscriber);
/* Takes over the filter, which is NULL for all. Events that are queued already stay. */
void subscriber_set_filter(struct subscriber *subscriber, struct expr *filter);
void subscriber_set_depth(struct subscriber *subscriber, size_t depth);
size_t subscriber_depth(const struct subscriber *subscriber);
/* Whether one more event would push out the oldest. */
bool subscriber_is_full(const struct subscriber *subscriber);
/* Adds its next event to `out`, encoded. Returns false if there is none yet. */
bool subscriber_fetch(struct subscriber *subscriber, struct buffer *out);
