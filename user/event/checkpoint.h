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
 * Gives the opening of a stream that goes on after the last event absorbed: EVENT_RUN, then the
 * past between two EVENT_CHECKPOINTs, with its own times, then the output and the reading whose
 * sample is still to come. Gives nothing if there is no past.
 */
void checkpoint_restate(const struct checkpoint *checkpoint, event_visitor *visit, void *context);
/* Takes what follows, until it returns false: a barrier whose instant is past then gives no row. */
bool checkpoint_look_ahead(struct checkpoint *checkpoint, const struct event *event);
/*
 * For the events that follow. A barrier that has some of its samples in the past would be a row
 * with false gaps, so it gives none: this changes its other samples to ROLE_STARTUP, and returns
 * false for its misses and for the barrier itself.
 */
bool checkpoint_admit(const struct checkpoint *checkpoint, struct event *event);
