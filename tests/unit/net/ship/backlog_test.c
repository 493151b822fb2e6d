#include "net/ship/backlog.h"

#include "unit/fake_run.h"
#include "unit/transcript.h"
#include "unit/unit.h"

static void add(void *backlog, const struct event *event)
{
	backlog_add(backlog, event);
}

/* Sends up to `most` events, of which the receiver stores `arriving`. */
static void deliver(struct backlog *backlog, int64_t most, int64_t arriving,
		    struct transcript *stored)
{
	const struct spooled *next;

	assert_true(backlog_acknowledge(backlog, (int64_t)stored->count));
	backlog_rewind(backlog);
	for (int64_t i = 0; i < most && (next = backlog_next(backlog)); i++) {
		struct event event = spool_decode(next);

		if (i < arriving)
			transcript_add(stored, &event);
	}
}

TEST(after_any_outages_each_event_is_stored_once_or_counted)
{
	int rounds_with_gaps = 0;

	for (uint64_t round = 0; round < 100; round++) {
		uint64_t seed = round;
		struct backlog *backlog = backlog_new((size_t)random_between(&seed, 1, 16) << 16);
		struct fake_run fake = {.tell = add, .context = backlog};
		AUTO_TRANSCRIPT struct transcript stored = {0};
		int64_t lost;

		fake_vmstats_begin(&fake);
		for (int outage = 0; outage < 6; outage++) {
			fake_run_mark(&fake, 0, EDGE_BEGIN, "span");
			for (int64_t i = random_between(&seed, 0, 200); i > 0; i--)
				fake_vmstats_barrier(&fake);
			fake_run_mark(&fake, 0, EDGE_END, "span");
			deliver(backlog, random_between(&seed, 0, 4000),
				random_between(&seed, 0, 4000), &stored);
			for (int64_t i = random_between(&seed, 0, 20); i > 0; i--) {
				fake_vmstats_barrier(&fake);
				deliver(backlog, 30, 30, &stored);
			}
		}
		fake_run_end(&fake);
		deliver(backlog, INT64_MAX, INT64_MAX, &stored);
		lost = transcript_lost(&stored);
		rounds_with_gaps += lost > 0;
		transcript_check(&stored);
		assert_int_equal(lost, backlog_lost(backlog));
		assert_int_equal((int64_t)(stored.count - transcript_count(&stored, EVENT_LOST)) +
					 lost,
				 fake.events);
		assert_int_equal(transcript_count(&stored, EVENT_MARK), 12);
		assert_int_equal(stored.events[stored.count - 1]->type, EVENT_END);
		backlog_free(backlog);
	}
	assert_in_range(rounds_with_gaps, 10, 90);
}

TEST(a_flood_of_anything_stays_within_the_bound)
{
	struct backlog *backlog = backlog_new(64 << 10);
	struct fake_run fake = {.tell = add, .context = backlog};

	fake_vmstats_begin(&fake);
	for (int i = 0; i < 20000; i++) {
		fake_run_mark(&fake, 0, EDGE_BEGIN, "span");
		fake_vmstats_barrier(&fake);
	}
	assert_in_range(backlog_count(backlog), 100, (64 << 10) / 48);
	backlog_free(backlog);
}

TEST(a_receiver_that_lost_the_run_gets_a_checkpoint)
{
	struct backlog *backlog = backlog_new(1 << 20);
	struct fake_run fake = {.tell = add, .context = backlog};
	AUTO_TRANSCRIPT struct transcript first = {0};
	AUTO_TRANSCRIPT struct transcript second = {0};

	fake_vmstats_begin(&fake);
	for (int i = 0; i < 50; i++)
		fake_vmstats_barrier(&fake);
	deliver(backlog, 200, 200, &first);
	assert_false(backlog_acknowledge(backlog, 201));
	assert_true(backlog_acknowledge(backlog, 200));
	assert_false(backlog_acknowledge(backlog, 0));
	backlog_start_over(backlog);
	deliver(backlog, INT64_MAX, INT64_MAX, &second);
	transcript_check(&second);
	assert_int_equal(second.events[0]->type, EVENT_RUN);
	assert_int_equal(transcript_count(&second, EVENT_COLLECTOR), FAKE_VMSTATS);
	assert_int_equal(transcript_lost(&second), 200);
	assert_in_range(transcript_count(&first, EVENT_BARRIER) +
				transcript_count(&second, EVENT_BARRIER),
			49, 50);
	backlog_free(backlog);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(after_any_outages_each_event_is_stored_once_or_counted),
		cmocka_unit_test(a_flood_of_anything_stays_within_the_bound),
		cmocka_unit_test(a_receiver_that_lost_the_run_gets_a_checkpoint),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
