#include "net/serve/subscribers.h"

#include "base/memory.h"
#include "event/codec.h"
#include "event/filter.h"
#include "unit/fake_run.h"
#include "unit/transcript.h"
#include "unit/unit.h"

static void publish(void *subscribers, const struct event *event)
{
	subscribers_publish(subscribers, event);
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
	struct subscribers *subscribers = subscribers_new(64 << 20);
	struct fake_run fake = {.tell = publish, .context = subscribers};
	AUTO_FREE char *megabyte = xcalloc(1, 1 << 20);
	struct subscriber *all[100];

	for (int i = 0; i < 100; i++)
		set_filter(all[i] = subscribers_add(subscribers), i < 99 ? "true" : "false");
	fake_run_event(&fake,
		       (struct event){.type = EVENT_OUTPUT, .data = megabyte, .size = 1 << 20});
	for (int i = 0; i < 100; i++) {
		AUTO_TRANSCRIPT struct transcript got = {0};

		assert_in_range(subscribers_bytes(subscribers), i < 99 ? 1 << 20 : 0,
				i < 99 ? 1060000 : 0);
		fetch(all[i], INT64_MAX, &got);
		assert_int_equal(got.count, i < 99);
		subscriber_leave(all[i]);
	}
	subscribers_free(subscribers);
}

TEST(filter_and_depth_change_while_connected)
{
	struct subscribers *subscribers = subscribers_new(64 << 20);
	struct fake_run fake = {.tell = publish, .context = subscribers};
	AUTO_TRANSCRIPT struct transcript got = {0};
	struct subscriber *subscriber;

	fake_vmstats_begin(&fake);
	subscriber = subscribers_add(subscribers);
	fetch(subscriber, INT64_MAX, &got);
	assert_int_equal(got.events[0]->type, EVENT_RUN);
	assert_int_equal(got.events[got.count - 1]->type, EVENT_CHECKPOINT);
	transcript_free(&got);

	set_filter(subscriber, "type == 'barrier'");
	for (int i = 0; i < 10; i++)
		fake_vmstats_barrier(&fake);
	subscriber_set_depth(subscriber, 3);
	set_filter(subscriber, "type == 'sample' && collector == 'other'");
	fake_vmstats_barrier(&fake);
	fetch(subscriber, INT64_MAX, &got);
	assert_int_equal(got.count, 4);
	assert_int_equal(got.events[0]->lost.where, LOSS_SUBSCRIBER);
	assert_int_equal(got.events[0]->lost.events, 8);
	assert_int_equal(got.events[1]->barrier.barrier, FAKE_VMSTATS_FIRST_BARRIER + 8);
	assert_int_equal(got.events[3]->collector, 1);
	subscriber_leave(subscriber);
	subscribers_free(subscribers);
}

TEST(the_memory_cap_costs_only_the_slowest)
{
	struct subscribers *subscribers = subscribers_new(256 << 10);
	struct fake_run fake = {.tell = publish, .context = subscribers};
	struct subscriber *stopped = subscribers_add(subscribers);
	struct subscriber *quick = subscribers_add(subscribers);
	AUTO_TRANSCRIPT struct transcript little = {0};
	AUTO_TRANSCRIPT struct transcript all = {0};

	fake_vmstats_begin(&fake);
	for (int i = 0; i < 2000; i++) {
		fake_vmstats_barrier(&fake);
		assert_true(subscribers_bytes(subscribers) <= 256 << 10);
		if (i % 50 == 0)
			fetch(quick, INT64_MAX, &all);
	}
	fake_run_end(&fake);
	fetch(quick, INT64_MAX, &all);
	fetch(stopped, INT64_MAX, &little);
	assert_int_equal(all.count, fake.events);
	assert_int_equal(transcript_lost(&all), 0);
	assert_true(transcript_lost(&little) > fake.events / 2);
	assert_int_equal(accounted_for(&little), fake.events);
	assert_int_equal(transcript_count(&little, EVENT_COLLECTOR), FAKE_VMSTATS);
	assert_int_equal(subscribers_bytes(subscribers), 0);
	subscriber_leave(stopped);
	subscriber_leave(quick);
	subscribers_free(subscribers);
}

TEST(a_loss_is_no_earlier_than_what_was_spared_before_it)
{
	struct subscribers *subscribers = subscribers_new(256 << 10);
	struct fake_run fake = {.tell = publish, .context = subscribers, .tick_ns = 1};
	struct subscriber *slow = subscribers_add(subscribers);
	AUTO_TRANSCRIPT struct transcript got = {0};

	subscriber_set_depth(slow, 1);
	fake_run_event(&fake, (struct event){.type = EVENT_WRITE});
	fake_run_event(&fake, (struct event){.type = EVENT_COLLECTOR});
	fake_run_end(&fake);
	fetch(slow, INT64_MAX, &got);
	assert_int_equal(transcript_lost(&got), 1);
	transcript_check(&got);
	subscriber_leave(slow);
	subscribers_free(subscribers);
}

TEST(every_event_is_fetched_in_order_or_counted)
{
	for (uint64_t round = 0; round < 50; round++) {
		uint64_t seed = round;
		struct subscribers *subscribers =
			subscribers_new((size_t)random_between(&seed, 20000, 200000));
		struct fake_run fake = {.tell = publish, .context = subscribers};
		struct subscriber *all[5];
		struct transcript got[5] = {0};

		for (int i = 0; i < 5; i++)
			all[i] = subscribers_add(subscribers);
		fake_vmstats_begin(&fake);
		for (int step = 0; step < 300; step++) {
			int64_t i = random_between(&seed, 0, 4);

			fake_vmstats_barrier(&fake);
			fetch(all[i], random_between(&seed, 0, 40 * i), &got[i]);
			if (step % 20 == 0)
				subscriber_set_depth(all[i], (size_t)random_between(&seed, 1, 900));
		}
		fake_run_end(&fake);
		for (int i = 0; i < 5; i++) {
			fetch(all[i], INT64_MAX, &got[i]);
			assert_int_equal(accounted_for(&got[i]), fake.events);
			assert_int_equal(got[i].events[got[i].count - 1]->type, EVENT_END);
			for (size_t j = 1; j < got[i].count; j++)
				assert_true(got[i].events[j]->time_ns >=
					    got[i].events[j - 1]->time_ns);
			transcript_free(&got[i]);
			subscriber_leave(all[i]);
		}
		assert_int_equal(subscribers_bytes(subscribers), 0);
		subscribers_free(subscribers);
	}
}

TEST(the_number_of_subscribers_is_limited)
{
	struct subscriber *all[SUBSCRIBERS_MAX];
	struct subscribers *subscribers = subscribers_new(1 << 20);

	for (int i = 0; i < SUBSCRIBERS_MAX; i++)
		assert_non_null(all[i] = subscribers_add(subscribers));
	assert_null(subscribers_add(subscribers));
	for (int i = 0; i < SUBSCRIBERS_MAX; i++)
		subscriber_leave(all[i]);
	subscribers_free(subscribers);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(an_event_is_stored_once_and_freed_by_the_last_fetch),
		cmocka_unit_test(filter_and_depth_change_while_connected),
		cmocka_unit_test(the_memory_cap_costs_only_the_slowest),
		cmocka_unit_test(a_loss_is_no_earlier_than_what_was_spared_before_it),
		cmocka_unit_test(every_event_is_fetched_in_order_or_counted),
		cmocka_unit_test(the_number_of_subscribers_is_limited),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
