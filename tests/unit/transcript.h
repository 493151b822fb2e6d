/* A stream of events kept in memory, and assertions about it. */
#pragma once

#include "event/event.h"

/* A visitor that keeps clones. A zeroed struct is empty. */
struct transcript {
	struct event **events;
	size_t count, capacity;
};

void transcript_add(void *transcript, const struct event *event);
/* Adds a stored run's events. */
void transcript_read(struct transcript *transcript, const char *run);
size_t transcript_count(const struct transcript *transcript, enum event_type type);
/* What its EVENT_LOSTs add up to. */
int64_t transcript_lost(const struct transcript *transcript);
/* Asserts that time never goes back, and that each undamaged sample's size matches its output. */
void transcript_check(const struct transcript *transcript);
void transcript_assert_equal(const struct transcript *a, const struct transcript *b);
void transcript_free(struct transcript *transcript);

#define AUTO_TRANSCRIPT __attribute__((cleanup(transcript_free)))
