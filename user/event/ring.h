/*
 * Carries events out of the timing thread: a fixed queue without text or data, for one producer and
 * one consumer. Pushing takes no lock, allocates nothing and never waits.
 */
#pragma once

#include "event/event.h"

struct event_ring;

struct event_ring *event_ring_new(size_t capacity);
void event_ring_free(struct event_ring *ring);
/* Counts a drop when the ring is full. */
void event_ring_push(struct event_ring *ring, const struct event *event);
bool event_ring_pop(struct event_ring *ring, struct event *event);
/* The drops since the last call. */
int64_t event_ring_take_drops(struct event_ring *ring);
