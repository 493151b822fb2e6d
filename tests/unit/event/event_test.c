#include <errno.h>
#include <string.h>

#include "base/array.h"
#include "base/clock.h"
#include "base/memory.h"
#include "event/codec.h"
#include "event/drops.h"
#include "event/queue.h"
#include "event/ring.h"
#include "event/schema.h"
#include "event/sorter.h"
#include "unit/unit.h"

TEST(every_type_decodes_to_what_was_encoded_and_never_from_a_part)
{
	uint64_t seed = 1;

	for (enum event_type type = 0; type < EVENT_TYPES; type++) {
		const struct event_schema *schema = event_schema(type);
		struct event sent = {5, 6, type, 7, .text = "name", .data = "a\0b", .size = 3};
		AUTO_BUFFER struct buffer bytes = {0};
		struct event got;

		for (size_t i = 0; schema->fields[i].name; i++)
			sent.values[i] = schema->fields[i].labels ? 1 : (int64_t)random_next(&seed);
		event_encode(&sent, &bytes);
		for (size_t size = 0; size < bytes.size; size++)
			assert_int_equal(event_decode(bytes.data, size, &got), 0);
		assert_int_equal(event_decode(bytes.data, bytes.size, &got), bytes.size);
		assert_true(got.time_ns == 5 && got.wall_ns == 6 && got.type == type &&
			    got.collector == 7);
		assert_memory_equal(got.values, sent.values, sizeof(sent.values));
		assert_string_equal(got.text, schema->text_name ? "name" : "");
		assert_int_equal(got.size, schema->data_name ? 3 : 0);
	}
}

TEST(a_type_from_a_later_release_is_stepped_over)
{
	AUTO_BUFFER struct buffer bytes = {0};
	struct event got;

	event_encode(&(struct event){.type = EVENT_MARK, .text = "later"}, &bytes);
	bytes.data[0] = 100;
	assert_int_equal(event_decode(bytes.data, bytes.size, &got), bytes.size);
	assert_int_equal(got.type, 100);
}

TEST(the_ring_keeps_order_and_counts_what_it_drops)
{
	struct event_ring *ring = event_ring_new(4);
	struct event event;

	for (int64_t round = 0; round < 3; round++) {
		for (int64_t i = 0; i < 7; i++)
			event_ring_push(ring, &(struct event){.time_ns = i});
		for (int64_t i = 0; i < 4; i++)
			assert_true(event_ring_pop(ring, &event) && event.time_ns == i);
		assert_false(event_ring_pop(ring, &event));
		assert_int_equal(event_ring_take_drops(ring), 3);
	}
	event_ring_free(ring);
}

TEST(a_full_queue_drops_output_first_and_accounts_for_it)
{
	struct event_queue *queue = event_queue_new(100000, LOSS_DISK);
	int64_t kept = 0, lost = 0, barriers = 0;
	static const char data[1000];
	struct event *event;

	for (int i = 0; i < 500; i++)
		event_queue_push(
			queue,
			&(struct event){.type = EVENT_OUTPUT, .data = data, .size = sizeof(data)});
	event_queue_push(queue, &(struct event){.type = EVENT_BARRIER});
	for (; (event = event_queue_pop(queue)); free(event)) {
		kept += (int64_t)event->size;
		lost += event->type == EVENT_LOST ? event->lost.bytes : 0;
		barriers += event->type == EVENT_BARRIER;
	}
	assert_in_range(kept, 50000, 100000);
	assert_int_equal(kept + lost, 500000);
	assert_int_equal(barriers, 1);
	event_queue_free(queue);
}

TEST(a_loss_of_any_size_never_hides_another)
{
	static const int64_t counts[] = {INT64_MIN, -7, 0, 1, NEVER, INT64_MAX};

	for (size_t i = 0; i < COUNT_OF(counts); i++) {
		struct event known = event_lost(LOSS_DISK, 5, 500), lost;
		struct event foreign = event_lost(LOSS_DISK, counts[i], counts[i]);
		struct drops drops = {.where = LOSS_NETWORK};

		drops_add(&drops, &known, true);
		for (int times = 0; times < 3; times++)
			drops_add(&drops, &foreign, true);
		assert_true(drops_take(&drops, NULL, &lost));
		assert_int_equal(lost.lost.events, counts[i] > 1    ? NEVER - 2
						   : counts[i] == 1 ? 8
								    : 5);
		assert_true(lost.lost.bytes >= 500);
	}
}

TEST(the_sorter_keeps_the_order_of_equal_times)
{
	struct event_sorter *sorter = event_sorter_new();
	struct event last = {0};
	uint64_t seed = 3;

	for (int64_t i = 1; i <= 2000; i++)
		event_sorter_add(
			sorter, event_clone(&(struct event){.time_ns = random_between(&seed, 0, 50),
							    .wall_ns = i}));
	for (int i = 0; i < 2000; i++) {
		AUTO_FREE struct event *event = event_sorter_pop(sorter);

		assert_true(event->time_ns > last.time_ns ||
			    (event->time_ns == last.time_ns && event->wall_ns > last.wall_ns));
		last = *event;
	}
	assert_int_equal(event_sorter_earliest_ns(sorter), NEVER);
	event_sorter_free(sorter);
}

TEST(the_sorter_gives_the_earliest_whenever_it_is_asked)
{
	struct event_sorter *sorter = event_sorter_new();
	ARRAY(int64_t) waiting = {0};
	uint64_t seed = 4;

	for (int64_t i = 0; i < 5000; i++) {
		int64_t late_ns = random_between(&seed, 0, 3) ? 0 : random_between(&seed, 1, 40);

		event_sorter_add(sorter, event_clone(&(struct event){.time_ns = 40 + i - late_ns}));
		ARRAY_ADD(waiting, 40 + i - late_ns);
		while (waiting.count > (size_t)random_between(&seed, 0, 100)) {
			int64_t earliest_ns = event_sorter_earliest_ns(sorter);
			AUTO_FREE struct event *event = event_sorter_pop(sorter);
			size_t least = 0;

			for (size_t j = 1; j < waiting.count; j++)
				least = waiting.at[j] < waiting.at[least] ? j : least;
			assert_int_equal(earliest_ns, waiting.at[least]);
			assert_int_equal(event->time_ns, earliest_ns);
			ARRAY_REMOVE(waiting, least);
		}
	}
	free(waiting.at);
	event_sorter_free(sorter);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(every_type_decodes_to_what_was_encoded_and_never_from_a_part),
		cmocka_unit_test(a_type_from_a_later_release_is_stepped_over),
		cmocka_unit_test(the_ring_keeps_order_and_counts_what_it_drops),
		cmocka_unit_test(a_full_queue_drops_output_first_and_accounts_for_it),
		cmocka_unit_test(a_loss_of_any_size_never_hides_another),
		cmocka_unit_test(the_sorter_keeps_the_order_of_equal_times),
		cmocka_unit_test(the_sorter_gives_the_earliest_whenever_it_is_asked),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
