#include "unit/transcript.h"

#include <string.h>

#include "base/array.h"
#include "event/codec.h"
#include "read/source/source.h"
#include "unit/fake_run.h"
#include "unit/unit.h"

void transcript_add(void *context, const struct event *event)
{
	struct transcript *transcript = context;

	transcript->events = array_reserve(transcript->events, &transcript->capacity,
					   transcript->count + 1, sizeof(event));
	transcript->events[transcript->count++] = event_clone(event);
}

void transcript_read(struct transcript *transcript, const char *run)
{
	struct source *source;
	struct event event;
	int got;

	assert_int_equal(source_open(run, &source), 0);
	while ((got = source_read(source, &event)) == SOURCE_EVENT)
		transcript_add(transcript, &event);
	assert_int_equal(got, SOURCE_END);
	source_close(source);
}

size_t transcript_count(const struct transcript *transcript, enum event_type type)
{
	size_t count = 0;

	for (size_t i = 0; i < transcript->count; i++)
		count += transcript->events[i]->type == type;
	return count;
}

int64_t transcript_lost(const struct transcript *transcript)
{
	int64_t lost = 0;

	for (size_t i = 0; i < transcript->count; i++)
		if (transcript->events[i]->type == EVENT_LOST)
			lost += transcript->events[i]->lost.events;
	return lost;
}

void transcript_check(const struct transcript *transcript)
{
	int64_t bytes[FAKE_VMSTATS] = {0};

	for (size_t i = 0; i < transcript->count; i++) {
		const struct event *event = transcript->events[i];

		assert_true(i == 0 || event->time_ns >= transcript->events[i - 1]->time_ns);
		if (event->type == EVENT_OUTPUT)
			bytes[event->collector] += (int64_t)event->size;
		if (event->type == EVENT_SAMPLE && event->sample.damage == DAMAGE_NONE)
			assert_int_equal(bytes[event->collector], event->sample.bytes);
		if (event->type == EVENT_SAMPLE)
			bytes[event->collector] = 0;
	}
}

void transcript_assert_equal(const struct transcript *a, const struct transcript *b)
{
	AUTO_BUFFER struct buffer first = {0};
	AUTO_BUFFER struct buffer second = {0};

	assert_int_equal(a->count, b->count);
	for (size_t i = 0; i < a->count; i++) {
		event_encode(a->events[i], &first);
		event_encode(b->events[i], &second);
	}
	assert_int_equal(first.size, second.size);
	assert_true(memcmp(buffer_text(&first), buffer_text(&second), first.size) == 0);
}

void transcript_free(struct transcript *transcript)
{
	for (size_t i = 0; i < transcript->count; i++)
		free(transcript->events[i]);
	free(transcript->events);
	*transcript = (struct transcript){0};
}
