/*
 * What a reader needs of a stream's past, in bounded memory: the run, its collectors and their
 * state, the open marks, and enough of each collector's output for a parser to know its columns.
 */
#pragma once

#include "event/event.h"

struct checkpoint;

struct checkpoint *checkpoint_new(void);
void checkpoint_free(struct checkpoint *checkpoint);
/* Takes every event of the past, in order. */
void checkpoint_absorb(struct checkpoint *checkpoint, const struct event *event);
/*
 * Emits the opening of a stream that continues after the last absorbed event: EVENT_RUN; the past,
 * with its own times, between two EVENT_CHECKPOINTs; then any output and reading that still await
 * their sample. Emits nothing if there is no past.
 */
void checkpoint_restate(const struct checkpoint *checkpoint, event_visitor *visit, void *context);
/*
 * Pass it the following events until it returns false. It finds barriers whose instant is in the
 * past, which then give no row.
 */
bool checkpoint_look_ahead(struct checkpoint *checkpoint, const struct event *event);
/*
 * Filters the following events. A barrier with some of its samples in the past would be a row with
 * false gaps. So this changes its other samples to ROLE_STARTUP, and returns false for its misses
 * and for the barrier itself.
 */
bool checkpoint_admit(const struct checkpoint *checkpoint, struct event *event);
