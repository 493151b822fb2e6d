/*
 * A queue of events between ordinary threads, bounded in bytes. A push never waits: what does not
 * fit is dropped, and the consumer gets an EVENT_LOST in its place.
 */
#pragma once

#include "event/event.h"

struct event_queue;

struct event_queue *event_queue_new(size_t limit_bytes, enum loss where);
void event_queue_free(struct event_queue *queue);
/* Copies the event. */
void event_queue_push(struct event_queue *queue, const struct event *event);
/* While it is corked, small pushes wake nobody, so the consumer wakes once for a batch. Corks nest.
 */
void event_queue_cork(struct event_queue *queue, bool is_corked);
/* A clone for the caller to free, or NULL when the queue is empty. */
struct event *event_queue_pop(struct event_queue *queue);
/* Readable from a push until a pop finds the queue empty. */
int event_queue_fd(const struct event_queue *queue);
