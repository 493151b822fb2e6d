#include <poll.h>

#include "base/clock.h"
#include "control/fetch/fetcher.h"
#include "unit/unit.h"

static int count_up(void *state, const struct strings *argv, const struct source_io *io,
		    struct buffer *out, struct buffer *why)
{
	(void)argv, (void)io, (void)why;
	buffer_printf(out, "n=%d\n", ++*(int *)state);
	return 0;
}

static int64_t take_sample(struct fetcher *fetcher)
{
	fetcher_begin(fetcher);
	assert_int_equal(poll(&(struct pollfd){fetcher_fd(fetcher), POLLIN, 0}, 1, 10000), 1);
	return fetcher_take_result(fetcher).ended_ns;
}

static void expect_only(struct fetcher *fetcher, int64_t until_ns, const char *expected)
{
	AUTO_BUFFER struct buffer text = {0};
	enum stream stream;

	assert_true(fetcher_take_output(fetcher, until_ns, &stream, &text));
	assert_int_equal(stream, STREAM_SAMPLES);
	assert_string_equal(buffer_text(&text), expected);
	assert_false(fetcher_take_output(fetcher, until_ns, &stream, &text));
}

TEST(samples_that_wait_to_be_taken_stay_apart)
{
	static const struct own_source source = {.state_size = sizeof(int), .sample = count_up};
	AUTO_BUFFER struct buffer why = {0};
	struct fetcher *fetcher = fetcher_new(&(struct fetcher_setup){.source = &source}, &why);
	int64_t first_ns;

	assert_int_equal(fetcher_start(fetcher, NULL), 0);
	first_ns = take_sample(fetcher);
	take_sample(fetcher);
	expect_only(fetcher, first_ns, "n=1\n");
	expect_only(fetcher, NEVER, "n=2\n");
	fetcher_stop(fetcher);
	fetcher_free(fetcher);
}
int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(samples_that_wait_to_be_taken_stay_apart),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
