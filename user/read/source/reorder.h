/*
 * Holds the newest events back, in case an earlier one is still to come. One that is earlier than
 * an event that has been given is dropped, and an EVENT_LOST says so.
 */
#pragma once

#include "event/event.h"

#define REORDER_EVENTS 256
#define REORDER_BYTES (4 << 20)

struct reorder;

struct reorder *reorder_new(void);
void reorder_free(struct reorder *reorder);
/* Only once reorder_take() has nothing more to give. */
void reorder_add(struct reorder *reorder, const struct event *event);
/* Gives up waiting for anything earlier than `time_ns`. */
void reorder_commit(struct reorder *reorder, int64_t time_ns);
/* The next event that is no longer held back, lent until the next call. */
bool reorder_take(struct reorder *reorder, struct event *event);
/* The time of the latest event that is held back, or -1 if there is none. */
int64_t reorder_newest_ns(const struct reorder *reorder);
