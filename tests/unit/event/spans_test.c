#include "event/spans.h"

#include "unit/unit.h"

TEST(what_is_kept_of_marks_is_bounded_however_large_and_many_they_are)
{
	static char large[100000];
	struct event mark = {
		.type = EVENT_MARK, .text = large, .data = large, .size = sizeof(large)};
	struct spans spans = {0};

	memset(large, 'x', sizeof(large) - 1);
	for (int i = 0; i < 4100; i++)
		spans_feed(&spans, &mark);
	assert_int_equal(spans.all.count, 4096);
	assert_int_equal(spans.dropped, 4);
	ARRAY_EACH (span, spans.all)
		assert_true(event_footprint(span->begin) + strlen(span->path) < 5000);
	mark.mark.edge = EDGE_END;
	spans_feed(&spans, &mark);
	assert_int_equal(spans.all.count, 4095);
	spans_free(&spans);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(what_is_kept_of_marks_is_bounded_however_large_and_many_they_are),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
