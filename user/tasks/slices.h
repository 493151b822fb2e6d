/* Adds up what each program's threads did, in slices of time that end at barriers and marks. */
#pragma once

#include "base/array.h"
#include "event/tasks.h"

/* The processes of one name and owner. */
struct task_program {
	struct threads_line line; /* only its name and owner */
	size_t index;
	int64_t waiting[AMOUNT_CONTENDED +
			1]; /* its threads that have not run since the last flush */
};

/* Start from {.begin_ns}, with `flushed_ns` the same. */
struct slices {
	int64_t begin_ns;   /* of the first that is not sent yet */
	int64_t flushed_ns; /* up to which the waiting threads are counted */
	ARRAY(struct slice) pending;
	ARRAY(struct addition) added; /* until their time is flushed, since a cut may still come */
};

/* One that comes after its time has been counted falls at the last flush. */
void slices_cut(struct slices *slices, int64_t time_ns);
/* Spreads `amount` evenly over that time. */
void slices_add(struct slices *slices, const struct task_program *program, int what, int64_t amount,
		int64_t begin_ns, int64_t end_ns);
/* Once all the time up to then has been added. */
void slices_flush(struct slices *slices, int64_t now_ns);
/* Takes the first slice, if all its time has been counted: sets the event's times and data. */
bool slices_take(struct slices *slices, struct event *event, struct buffer *data);
void slices_free(struct slices *slices);
