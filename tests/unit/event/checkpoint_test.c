#include <string.h>

#include "base/memory.h"
#include "event/checkpoint.h"
#include "unit/fake_run.h"
#include "unit/transcript.h"
#include "unit/unit.h"

/* The stream that a reader gets if it joins after `cut` events. */
static void join_at(const struct transcript *whole, size_t cut, struct transcript *joined)
{
	struct checkpoint *past = checkpoint_new();

	for (size_t i = 0; i < cut; i++)
		checkpoint_absorb(past, whole->events[i]);
	checkpoint_restate(past, transcript_add, joined);
	for (size_t i = cut; i < whole->count; i++) {
		struct event event = *whole->events[i];

		if (checkpoint_admit(past, &event))
			transcript_add(joined, &event);
	}
	checkpoint_free(past);
}

static size_t count_with(const struct transcript *transcript, enum event_type type,
			 const char *words)
{
	size_t count = 0;

	for (size_t i = 0; i < transcript->count; i++)
		count += transcript->events[i]->type == type &&
			 (strstr(transcript->events[i]->text, words) ||
			  strstr(transcript->events[i]->data, words));
	return count;
}

TEST(a_stream_cut_anywhere_has_headers_and_only_whole_rows)
{
	AUTO_TRANSCRIPT struct transcript whole = {0};
	struct fake_run fake = {.tell = transcript_add, .context = &whole};

	fake_vmstats_begin(&fake);
	for (int i = 0; i < 12; i++)
		fake_vmstats_barrier(&fake);
	for (size_t cut = 0; cut <= whole.count; cut++) {
		AUTO_TRANSCRIPT struct transcript joined = {0};
		size_t row_samples = 0;

		join_at(&whole, cut, &joined);
		transcript_check(&joined);
		assert_int_equal(joined.events[0]->type, EVENT_RUN);
		assert_int_equal(transcript_count(&joined, EVENT_CHECKPOINT), cut ? 2 : 0);
		assert_int_equal(transcript_count(&joined, EVENT_PERIOD), 1);
		assert_int_equal(transcript_count(&joined, EVENT_MEASURE), 1);
		assert_int_equal(count_with(&joined, EVENT_OUTPUT, "swpd"), FAKE_VMSTATS);
		for (size_t i = 0; i < joined.count; i++)
			row_samples += joined.events[i]->type == EVENT_SAMPLE &&
				       joined.events[i]->sample.role == ROLE_BARRIER;
		assert_int_equal(row_samples,
				 FAKE_VMSTATS * transcript_count(&joined, EVENT_BARRIER));
	}
}

TEST(it_keeps_open_spans_and_does_not_grow)
{
	AUTO_TRANSCRIPT struct transcript whole = {0};
	AUTO_TRANSCRIPT struct transcript early = {0};
	AUTO_TRANSCRIPT struct transcript late = {0};
	struct fake_run fake = {.tell = transcript_add, .context = &whole};

	fake_vmstats_begin(&fake);
	fake_run_mark(&fake, 0, EDGE_BEGIN, "outer");
	for (int i = 0; i < 1000; i++) {
		fake_run_mark(&fake, 0, EDGE_BEGIN, "step");
		fake_run_mark(&fake, 0, EDGE_INSTANT, "tick");
		fake_vmstats_barrier(&fake);
		fake_run_mark(&fake, 0, EDGE_END, "step");
		if (i == 10)
			join_at(&whole, whole.count, &early);
	}
	join_at(&whole, whole.count, &late);
	assert_int_equal(late.count, early.count);
	assert_int_equal(transcript_count(&late, EVENT_MARK), 1);
	assert_int_equal(count_with(&late, EVENT_MARK, "outer"), 1);
	assert_int_equal(count_with(&late, EVENT_OUTPUT, "1700000999"), FAKE_VMSTATS);
}

TEST(a_restart_forgets_the_old_header_and_a_huge_sample_is_marked_cut)
{
	AUTO_TRANSCRIPT struct transcript whole = {0};
	AUTO_TRANSCRIPT struct transcript joined = {0};
	struct fake_run fake = {.tell = transcript_add, .context = &whole};
	AUTO_FREE char *piece = xcalloc(1, 1 << 19);

	fake_vmstats_begin(&fake);
	fake_run_event(&fake, (struct event){.type = EVENT_LAUNCH, .launch.restarts = 1});
	for (int i = 0; i < 20; i++)
		fake_run_event(
			&fake,
			(struct event){.type = EVENT_OUTPUT, .data = piece, .size = 1 << 19});
	fake_run_event(&fake, (struct event){.type = EVENT_SAMPLE, .sample.bytes = 20 << 19});
	join_at(&whole, whole.count, &joined);
	assert_int_equal(count_with(&joined, EVENT_OUTPUT, "swpd"), 1);
	assert_in_range(transcript_count(&joined, EVENT_OUTPUT), 4, 6);
	assert_int_equal(joined.events[joined.count - 2]->sample.damage, DAMAGE_CUT);
}

TEST(a_watched_file_that_comes_later_keeps_its_header)
{
	AUTO_TRANSCRIPT struct transcript whole = {0};
	AUTO_TRANSCRIPT struct transcript joined = {0};
	struct fake_run fake = {.tell = transcript_add, .context = &whole};

	fake_vmstats_begin(&fake);
	for (int i = 0; i < 1000; i++) {
		AUTO_FREE char *file = xasprintf("day%d.log", i / 10);
		AUTO_FREE char *line =
			xasprintf("%s of day%d\n", i % 10 ? "row" : "header", i / 10);

		fake_run_event(&fake,
			       (struct event){.type = EVENT_OUTPUT, .text = file, .data = line});
		fake_run_event(&fake, (struct event){.type = EVENT_SAMPLE,
						     .sample.bytes = (int64_t)strlen(line)});
	}
	join_at(&whole, whole.count, &joined);
	transcript_check(&joined);
	assert_int_equal(count_with(&joined, EVENT_OUTPUT, "header of day99"), 1);
	assert_int_equal(count_with(&joined, EVENT_OUTPUT, "row of day99"), 1);
	assert_int_equal(count_with(&joined, EVENT_OUTPUT, "header of day20"), 0);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(a_stream_cut_anywhere_has_headers_and_only_whole_rows),
		cmocka_unit_test(it_keeps_open_spans_and_does_not_grow),
		cmocka_unit_test(a_restart_forgets_the_old_header_and_a_huge_sample_is_marked_cut),
		cmocka_unit_test(a_watched_file_that_comes_later_keeps_its_header),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
