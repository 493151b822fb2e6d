/*
 * Cuts the stream of collectors that never stop into one run after another. It says which barriers
 * each run measures. A later run begins as a snapshot does, with a checkpoint, and then has the
 * barrier at which its first row begins.
 */
#pragma once

#include "control/timing/milestones.h"

struct cutter;

/* It tells the milestones when a run's measured part begins and ends. */
struct cutter *cutter_new(struct milestones *milestones);
void cutter_free(struct cutter *cutter);
/* Takes every event, and gives those of the run that lasts from an EVENT_RUN to an EVENT_END. */
void cutter_take(struct cutter *cutter, const struct event *event, event_visitor *give,
		 void *context);
/* From any thread: makes the first barrier at or after that time the run's last. */
void cutter_finish(struct cutter *cutter, int64_t time_ns);

/* These two are for a moment when no thread gives it events. */
/* Whether a further run would find the collectors as well as new ones would be. */
bool cutter_can_go_on(const struct cutter *cutter);
/* Other work has run since the last barrier, so the next run must wait for another. */
void cutter_note_other_work(struct cutter *cutter);
