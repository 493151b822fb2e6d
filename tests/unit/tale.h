/* A made-up run of two vmstat collectors, for tests of whatever takes a stream of events. */
#pragma once

#include "event/checkpoint.h"

#define TALE_COLLECTORS 2
#define TALE_FIRST_BARRIER 1700000000

struct tale {
	event_visitor *visit;
	void *context;
	const char *id;
	int64_t time_ns;
	int64_t barrier; /* the next one */
	int64_t events;
};

/* Stamps and tells one event. */
void tale_tell(struct tale *tale, struct event event);
/* Up to the start of the measured part. */
void tale_begin(struct tale *tale);
/* One second. In each sample, `cs` is the barrier's number. */
void tale_barrier(struct tale *tale);
void tale_mark(struct tale *tale, enum edge edge, const char *name);
void tale_end(struct tale *tale);

/* A visitor that keeps clones. A zeroed struct is empty. */
struct transcript {
	struct event **events;
	size_t count;
};

void transcript_add(void *transcript, const struct event *event);
/* Adds a stored run's events. */
void transcript_read(struct transcript *transcript, const char *run);
size_t transcript_count(const struct transcript *transcript, enum event_type type);
/* What its EVENT_LOSTs add up to. */
int64_t transcript_lost(const struct transcript *transcript);
/* Asserts that time never goes back, and that each undamaged sample has the bytes that it owns. */
void transcript_check(const struct transcript *transcript);
void transcript_assert_equal(const struct transcript *a, const struct transcript *b);
void transcript_free(struct transcript *transcript);

#define AUTO_TRANSCRIPT __attribute__((cleanup(transcript_free)))
