/* Puts events that arrive a little out of order back in order. Equal times keep their order. */
#pragma once

#include "event/event.h"

struct event_sorter;

struct event_sorter *event_sorter_new(void);
void event_sorter_free(struct event_sorter *sorter);
/* Takes over a clone. */
void event_sorter_add(struct event_sorter *sorter, struct event *event);
/* The time of the earliest event, or NEVER. */
int64_t event_sorter_earliest_ns(const struct event_sorter *sorter);
size_t event_sorter_bytes(const struct event_sorter *sorter);
/* The earliest event, for the caller to free, or NULL. */
struct event *event_sorter_pop(struct event_sorter *sorter);
