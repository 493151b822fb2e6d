/* The newest events of a stream, and a checkpoint of all that came before them. */
#pragma once

#include <jansson.h>

#include "event/event.h"

struct tape;

struct tape *tape_new(void);
void tape_free(struct tape *tape);
void tape_add(struct tape *tape, const struct event *event);
/* The memory that its events take. */
size_t tape_bytes(const struct tape *tape);
/* The time of the oldest event, or NEVER. */
int64_t tape_oldest_ns(const struct tape *tape);
void tape_drop_oldest(struct tape *tape);
/*
 * Writes a complete run directory, which gets its name only then. `note` is lent, and goes into
 * run.json as "snapshot". On failure, nothing stays.
 */
int tape_save(const struct tape *tape, int parent, const char *name, json_t *note);
