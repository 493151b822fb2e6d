/*
 * Holds the newest events back, in case an earlier one is still to come. One that is earlier than
 * an event that has been given is dropped, and an EVENT_LOST says so.
 */
#pragma once

#include "event/event.h"

#define ORDER_EVENTS 256
#define ORDER_BYTES (4 << 20)

struct order;

struct order *order_new(void);
void order_free(struct order *order);
void order_add(struct order *order, const struct event *event);
/* Gives up waiting for anything earlier than `time_ns`. */
void order_commit(struct order *order, int64_t time_ns);
/* The next event that is no longer held back, lent until the next call. */
bool order_take(struct order *order, struct event *event);
/* The time of the latest event that is held back, or -1 if there is none. */
int64_t order_newest_ns(const struct order *order);
