#include "net/hub.h"

#include "base/memory.h"
#include "event/codec.h"
#include "event/filter.h"
#include "tale.h"
#include "unit.h"

static void publish(void *hub, const struct event *event)
{
	hub_publish(hub, event);
}

static void fetch(struct subscriber *subscriber, int64_t most, struct transcript *into)
{
	AUTO_BUFFER struct buffer bytes = {0};
	struct event event;

	for (; most > 0 && subscriber_fetch(subscriber, &bytes); most--) {
		assert_int_equal(event_decode(bytes.data, bytes.size, &event), bytes.size);
		transcript_add(into, &event);
		buffer_resize(&bytes, 0);
	}
}

static void set_filter(struct subscriber *subscriber, const char *text)
{
	AUTO_BUFFER struct buffer why = {0};
	struct expr *filter;

	assert_int_equal(event_filter_parse(text, &filter, &why), 0);
	subscriber_set_filter(subscriber, filter);
}

static int64_t accounted_for(const struct transcript *got)
{
	return (int64_t)(got->count - transcript_count(got, EVENT_LOST)) + transcript_lost(got);
}

TEST(an_event_is_stored_once_and_freed_by_the_last_fetch)
{
	struct hub *hub = hub_new(64 << 20);
	struct tale tale = {.visit = publish, .context = hub};
	AUTO_FREE char *megabyte = xcalloc(1, 1 << 20);
	struct subscriber *subscribers[100];

	for (int i = 0; i < 100; i++)
		set_filter(subscribers[i] = hub_subscribe(hub), i < 99 ? "true" : "false");
	tale_tell(&tale, (struct event){.type = EVENT_OUTPUT, .data = megabyte, .size = 1 << 20});
	for (int i = 0; i < 100; i++) {
		AUTO_TRANSCRIPT struct transcript got = {0};

		assert_in_range(hub_bytes(hub), i < 99 ? 1 << 20 : 0, i < 99 ? 1060000 : 0);
		fetch(subscribers[i], INT64_MAX, &got);
		assert_int_equal(got.count, i < 99);
		subscriber_leave(subscribers[i]);
	}
	hub_free(hub);
}

TEST(filter_and_depth_change_while_connected)
{
	struct hub *hub = hub_new(64 << 20);
	struct tale tale = {.visit = publish, .context = hub};
	AUTO_TRANSCRIPT struct transcript got = {0};
	struct subscriber *subscriber;

	tale_begin(&tale);
	subscriber = hub_subscribe(hub);
	fetch(subscriber, INT64_MAX, &got);
	assert_int_equal(got.events[0]->type, EVENT_RUN);
	assert_int_equal(got.events[got.count - 1]->type, EVENT_CHECKPOINT);
	transcript_free(&got);

	set_filter(subscriber, "type == 'barrier'");
	for (int i = 0; i < 10; i++)
		tale_barrier(&tale);
	subscriber_set_depth(subscriber, 3);
	set_filter(subscriber, "type == 'sample' && collector == 'other'");
	tale_barrier(&tale);
	fetch(subscriber, INT64_MAX, &got);
	assert_int_equal(got.count, 4);
	assert_int_equal(got.events[0]->lost.where, LOSS_SUBSCRIBER);
	assert_int_equal(got.events[0]->lost.events, 8);
	assert_int_equal(got.events[1]->barrier.barrier, TALE_FIRST_BARRIER + 8);
	assert_int_equal(got.events[3]->collector, 1);
	subscriber_leave(subscriber);
	hub_free(hub);
}

TEST(the_memory_cap_costs_only_the_slowest)
{
	struct hub *hub = hub_new(256 << 10);
	struct tale tale = {.visit = publish, .context = hub};
	struct subscriber *stopped = hub_subscribe(hub);
	struct subscriber *quick = hub_subscribe(hub);
	AUTO_TRANSCRIPT struct transcript little = {0};
	AUTO_TRANSCRIPT struct transcript all = {0};

	tale_begin(&tale);
	for (int i = 0; i < 2000; i++) {
		tale_barrier(&tale);
		assert_true(hub_bytes(hub) <= 256 << 10);
		if (i % 50 == 0)
			fetch(quick, INT64_MAX, &all);
	}
	tale_end(&tale);
	fetch(quick, INT64_MAX, &all);
	fetch(stopped, INT64_MAX, &little);
	assert_int_equal(all.count, tale.events);
	assert_int_equal(transcript_lost(&all), 0);
	assert_true(transcript_lost(&little) > tale.events / 2);
	assert_int_equal(accounted_for(&little), tale.events);
	assert_int_equal(transcript_count(&little, EVENT_COLLECTOR), TALE_COLLECTORS);
	assert_int_equal(hub_bytes(hub), 0);
	subscriber_leave(stopped);
	subscriber_leave(quick);
	hub_free(hub);
}

TEST(every_event_is_fetched_in_order_or_counted)
{
	for (uint64_t round = 0; round < 50; round++) {
		uint64_t seed = round;
		struct hub *hub = hub_new((size_t)random_between(&seed, 20000, 200000));
		struct tale tale = {.visit = publish, .context = hub};
		struct subscriber *subscribers[5];
		struct transcript got[5] = {0};

		for (int i = 0; i < 5; i++)
			subscribers[i] = hub_subscribe(hub);
		tale_begin(&tale);
		for (int step = 0; step < 300; step++) {
			int64_t i = random_between(&seed, 0, 4);

			tale_barrier(&tale);
			fetch(subscribers[i], random_between(&seed, 0, 40 * i), &got[i]);
			if (step % 20 == 0)
				subscriber_set_depth(subscribers[i],
						     (size_t)random_between(&seed, 1, 900));
		}
		tale_end(&tale);
		for (int i = 0; i < 5; i++) {
			fetch(subscribers[i], INT64_MAX, &got[i]);
			assert_int_equal(accounted_for(&got[i]), tale.events);
			assert_int_equal(got[i].events[got[i].count - 1]->type, EVENT_END);
			for (size_t j = 1; j < got[i].count; j++)
				assert_true(got[i].events[j]->time_ns >=
					    got[i].events[j - 1]->time_ns);
			transcript_free(&got[i]);
			subscriber_leave(subscribers[i]);
		}
		assert_int_equal(hub_bytes(hub), 0);
		hub_free(hub);
	}
}

TEST(the_number_of_subscribers_is_limited)
{
	struct subscriber *subscribers[SUBSCRIBERS_MAX];
	struct hub *hub = hub_new(1 << 20);

	for (int i = 0; i < SUBSCRIBERS_MAX; i++)
		assert_non_null(subscribers[i] = hub_subscribe(hub));
	assert_null(hub_subscribe(hub));
	for (int i = 0; i < SUBSCRIBERS_MAX; i++)
		subscriber_leave(subscribers[i]);
	hub_free(hub);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(an_event_is_stored_once_and_freed_by_the_last_fetch),
		cmocka_unit_test(filter_and_depth_change_while_connected),
		cmocka_unit_test(the_memory_cap_costs_only_the_slowest),
		cmocka_unit_test(every_event_is_fetched_in_order_or_counted),
		cmocka_unit_test(the_number_of_subscribers_is_limited),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
