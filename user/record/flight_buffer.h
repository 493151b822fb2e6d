/* The newest events of a stream, and a checkpoint of all that came before them. */
#pragma once

#include <jansson.h>

#include "event/event.h"

struct flight_buffer;

struct flight_buffer *flight_buffer_new(void);
void flight_buffer_free(struct flight_buffer *buffer);
void flight_buffer_add(struct flight_buffer *buffer, const struct event *event);
/* The memory that its events take. */
size_t flight_buffer_bytes(const struct flight_buffer *buffer);
/* The time of the oldest event, or NEVER. */
int64_t flight_buffer_oldest_ns(const struct flight_buffer *buffer);
void flight_buffer_drop_oldest(struct flight_buffer *buffer);
/* Gives the checkpoint, and then the events. */
void flight_buffer_replay(const struct flight_buffer *buffer, event_visitor *visit, void *context);
/*
 * Writes a complete run directory, which gets its name only then. `note` is lent, and goes into
 * run.json as "snapshot". On failure, nothing stays.
 */
int flight_buffer_save(const struct flight_buffer *buffer, int parent, const char *name,
		       json_t *note);
