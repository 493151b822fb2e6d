#include "tale.h"

#include <inttypes.h>
#include <string.h>

#include "base/clock.h"
#include "base/memory.h"
#include "event/codec.h"
#include "source/source.h"
#include "unit.h"

#define HEADER                                                                               \
	"procs -----------memory---------- ---swap-- -----io---- -system-- ------cpu-----\n" \
	" r  b   swpd   free   buff  cache   si   so    bi    bo   in   cs us sy id wa st\n"

void tale_tell(struct tale *tale, struct event event)
{
	event.time_ns = tale->time_ns += US;
	event.wall_ns = event.time_ns + (TALE_FIRST_BARRIER - 2) * SECOND;
	if (event.data && event.size == 0)
		event.size = strlen(event.data);
	tale->events++;
	tale->visit(tale->context, &event);
}

static void tell_sample(struct tale *tale, int collector, const char *header, enum role role)
{
	AUTO_FREE char *counts = xasprintf("  100 %" PRId64 "  1  1 98  0  0\n", tale->barrier);
	const char *parts[] = {header, " 1  0  0 5000 600 700  0  0  8  9", counts};
	struct event sample = {.type = EVENT_SAMPLE, .collector = collector};

	tale_tell(tale, (struct event){.type = EVENT_WRITE, .collector = collector});
	for (size_t i = !header; i < 3; i++) {
		tale_tell(tale, (struct event){.type = EVENT_OUTPUT,
					       .collector = collector,
					       .data = parts[i]});
		sample.sample.bytes += (int64_t)strlen(parts[i]);
	}
	sample.sample.role = role;
	sample.sample.barrier = role == ROLE_BARRIER ? tale->barrier : NO_BARRIER;
	sample.sample.measured = role == ROLE_BARRIER;
	sample.sample.window_ns = role == ROLE_BARRIER ? SECOND : NO_DURATION;
	sample.sample.align = ALIGN_WRITE;
	tale_tell(tale, sample);
}

static void tell_of_run(struct tale *tale, struct event event)
{
	event.collector = NO_COLLECTOR;
	tale_tell(tale, event);
}

void tale_begin(struct tale *tale)
{
	AUTO_FREE char *about = xasprintf("{\"format\":1,\"id\":\"%s\",\"host\":\"node\"}",
					  tale->id ? tale->id : "tale");

	tale->barrier = TALE_FIRST_BARRIER;
	tell_of_run(tale, (struct event){.type = EVENT_RUN, .data = about});
	for (int i = 0; i < TALE_COLLECTORS; i++) {
		tale_tell(tale,
			  (struct event){
				  .type = EVENT_COLLECTOR,
				  .collector = i,
				  .declared = {DRIVE_HOLD, 1, SECOND},
				  .text = i ? "other" : "vmstat",
				  .data = "{\"preset\":\"vmstat\",\"command\":\"vmstat -n 1\"}",
			  });
		tale_tell(tale, (struct event){.type = EVENT_LAUNCH, .collector = i});
		tell_sample(tale, i, HEADER, ROLE_STARTUP);
	}
	tell_of_run(tale, (struct event){.type = EVENT_PERIOD, .period = {SECOND, SECOND, 0}});
	tell_of_run(tale, (struct event){.type = EVENT_LOCK, .lock = {true, tale->barrier - 1}});
	tell_of_run(tale,
		    (struct event){.type = EVENT_MEASURE, .measure = {EDGE_BEGIN, tale->barrier}});
}

void tale_barrier(struct tale *tale)
{
	tale->time_ns = (tale->barrier - TALE_FIRST_BARRIER + 2) * SECOND;
	for (int i = 0; i < TALE_COLLECTORS; i++)
		tell_sample(tale, i, NULL, ROLE_BARRIER);
	tell_of_run(tale, (struct event){.type = EVENT_BARRIER,
					 .barrier = {.barrier = tale->barrier,
						     .measured = true,
						     .at_ns = tale->barrier * SECOND,
						     .due = TALE_COLLECTORS,
						     .sampled = TALE_COLLECTORS,
						     .skew_ns = 20 * US,
						     .locked = true}});
	tale->barrier++;
}

void tale_mark(struct tale *tale, enum edge edge, const char *name)
{
	tell_of_run(
		tale,
		(struct event){.type = EVENT_MARK, .mark.edge = edge, .text = name, .data = "{}"});
}

void tale_end(struct tale *tale)
{
	tell_of_run(tale, (struct event){.type = EVENT_END});
}

void transcript_add(void *context, const struct event *event)
{
	struct transcript *transcript = context;

	if (transcript->count % 1024 == 0)
		transcript->events =
			xreallocarray(transcript->events, transcript->count + 1024, sizeof(event));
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
	int64_t bytes[TALE_COLLECTORS] = {0};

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
