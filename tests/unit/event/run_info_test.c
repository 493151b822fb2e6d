#include "event/run_info.h"

#include "event/checkpoint.h"
#include "unit/unit.h"

static void feed(void *info, const struct event *event)
{
	run_info_feed(info, event);
}

static struct event with_data(enum event_type type, const char *data)
{
	return (struct event){
		.type = type, .collector = NO_COLLECTOR, .data = data, .size = strlen(data)};
}

TEST(a_reader_that_joins_late_knows_it_all)
{
	const struct workload_cost cost = {
		.wall_ns = 5, .user_ns = 3, .write_bytes = 4096, .orphans = 2, .interrupted = true};
	json_auto_t *json = workload_cost_json(&cost, 30);
	AUTO_FREE char *text = json_dumps(json, 0);
	const struct event events[] = {
		with_data(EVENT_RUN, "{\"pids\":{\"lockstep\":10,\"guardian\":11},"
				     "\"setup\":{\"cpu.online\":\"8\"}}"),
		{.type = EVENT_LAUNCH, .launch.pid = 20},
		{.type = EVENT_WORKLOAD, .workload = {EDGE_BEGIN, 30}, .text = "make"},
		{.type = EVENT_WORKLOAD, .workload = {EDGE_END, 30}, .text = "make"},
		with_data(EVENT_COST, text),
	};
	struct checkpoint *checkpoint = checkpoint_new();
	struct run_info info = {0};

	for (size_t i = 0; i < sizeof(events) / sizeof(*events); i++)
		checkpoint_absorb(checkpoint, &events[i]);
	checkpoint_restate(checkpoint, feed, &info);
	assert_true(info.has_cost);
	assert_memory_equal(&info.cost, &cost, offsetof(struct workload_cost, outlasted) + 1);
	assert_string_equal(info.command, "make");
	assert_int_equal(info.workload_pid, 30);
	assert_string_equal(run_info_setup(&info, "cpu.online"), "8");
	assert_null(run_info_setup(&info, "cpu.model"));
	assert_true(run_info_is_own(&info, 10) && run_info_is_own(&info, 11) &&
		    run_info_is_own(&info, 20));
	assert_false(run_info_is_own(&info, 30));
	run_info_free(&info);
	checkpoint_free(checkpoint);
}

TEST(a_cost_with_a_figure_missing_is_unknown)
{
	struct event run = with_data(EVENT_RUN, "[1]");
	struct event cost = with_data(EVENT_COST, "{\"wall_ns\":5}");
	struct run_info info = {0};

	run_info_feed(&info, &run);
	run_info_feed(&info, &cost);
	assert_false(info.has_cost);
	assert_null(run_info_setup(&info, "cpu.online"));
	run_info_free(&info);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(a_reader_that_joins_late_knows_it_all),
		cmocka_unit_test(a_cost_with_a_figure_missing_is_unknown),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
