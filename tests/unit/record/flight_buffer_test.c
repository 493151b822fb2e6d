#include "record/flight_buffer.h"

#include <fcntl.h>

#include "base/clock.h"
#include "base/file.h"
#include "base/memory.h"
#include "base/remove_tree.h"
#include "unit/fake_run.h"
#include "unit/transcript.h"
#include "unit/unit.h"

#define BARRIERS 4

static void take_snapshot(const struct flight_buffer *buffer, struct transcript *snapshot)
{
	char scratch[] = "/tmp/flight_buffer_test.XXXXXX";
	AUTO_CLOSE int parent = open(mkdtemp(scratch), O_DIRECTORY | O_CLOEXEC);
	AUTO_FREE char *run = xasprintf("%s/snapshot", scratch);
	json_auto_t *note = json_object();

	assert_int_equal(flight_buffer_save(buffer, parent, "snapshot", note), 0);
	transcript_read(snapshot, run);
	remove_tree(AT_FDCWD, scratch);
}

static struct flight_buffer *fill(const struct transcript *whole)
{
	struct flight_buffer *buffer = flight_buffer_new();

	for (size_t i = 0; i < whole->count; i++)
		flight_buffer_add(buffer, whole->events[i]);
	return buffer;
}

TEST(a_snapshot_has_the_rows_whose_instants_are_still_in_the_ring)
{
	AUTO_TRANSCRIPT struct transcript whole = {0};
	struct fake_run fake = {.tell = transcript_add, .context = &whole};
	struct flight_buffer *buffer;

	fake_vmstats_begin(&fake);
	for (int i = 0; i < BARRIERS; i++)
		fake_vmstats_barrier(&fake);
	buffer = fill(&whole);
	for (size_t gone = 0; gone < whole.count; gone++) {
		AUTO_TRANSCRIPT struct transcript snapshot = {0};
		size_t rows = 0;

		for (int64_t i = 0; i < BARRIERS; i++)
			rows += (FAKE_VMSTATS_FIRST_BARRIER + i) * SECOND >=
				whole.events[gone]->wall_ns;
		flight_buffer_drop_oldest(buffer);
		take_snapshot(buffer, &snapshot);
		transcript_check(&snapshot);
		assert_int_equal(transcript_count(&snapshot, EVENT_BARRIER), rows);
	}
	flight_buffer_free(buffer);
}

TEST(a_clock_that_stepped_back_costs_a_snapshot_no_row)
{
	AUTO_TRANSCRIPT struct transcript whole = {0};
	AUTO_TRANSCRIPT struct transcript snapshot = {0};
	struct fake_run fake = {.tell = transcript_add, .context = &whole};
	struct flight_buffer *buffer;

	fake_vmstats_begin(&fake);
	fake.epoch++;
	fake.barrier -= 3600;
	fake.wall_offset_ns -= 3600 * SECOND;
	fake_run_event(&fake, (struct event){.type = EVENT_CLOCK,
					     .collector = NO_COLLECTOR,
					     .clock.step_ns = -3600 * SECOND});
	for (int i = 0; i < BARRIERS; i++)
		fake_run_barrier(&fake, 0);
	buffer = fill(&whole);
	flight_buffer_drop_oldest(buffer);
	take_snapshot(buffer, &snapshot);
	assert_int_equal(transcript_count(&snapshot, EVENT_BARRIER), BARRIERS);
	flight_buffer_free(buffer);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(a_snapshot_has_the_rows_whose_instants_are_still_in_the_ring),
		cmocka_unit_test(a_clock_that_stepped_back_costs_a_snapshot_no_row),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
