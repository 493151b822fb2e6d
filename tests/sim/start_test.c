/* How a run starts and ends, and which period it gets. */
#include "world.h"

static const struct model quick = {POLLED, .work_ns = {40 * US, 80 * US}, .writes = 1,
				   .setup = {&drive_in_process.traits, .align = ALIGN_WRITE}};

static struct model kicked(struct model model)
{
	model.kind = KICKED;
	model.banner = true;
	model.setup.nominal_ns = 0;
	return model;
}

static struct scenario short_rows(int64_t length_ns)
{
	return (struct scenario){
		{.interval_ns = SECOND, .starts_at_once = true, .has_short_rows = true},
		3,
		{quick, quick, quick},
		.mishaps = {{WORKLOAD_ENDS, .at_ns = length_ns}}};
}

TEST(with_quick_sources_neither_end_waits_for_a_barrier)
{
	const struct outcome *run;

	for (int64_t length_ns = 10 * MS; length_ns < 3 * SECOND; length_ns += 137 * MS) {
		struct scenario scenario = short_rows(length_ns);

		FOR_EACH_SEED (run, &scenario) {
			EXPECT(run->measuring_ns, <, MS);
			EXPECT(run->ended_ns - length_ns, <, 6 * MS);
			EXPECT(run->complete, ==, run->barriers);
			EXPECT(run->accounts[0].worst_ns, <, 300 * US);
			/* The rows cover the run, and nothing else. */
			EXPECT(abs64(run->covered_ns - run->ended_ns), <, MS);
		}
	}
}

TEST(a_tool_joins_such_a_run_when_it_is_ready_and_misses_nothing)
{
	const struct outcome *run;

	for (int64_t start_ns = 0; start_ns < 3 * SECOND; start_ns += 700 * MS) {
		struct scenario scenario = short_rows(6 * SECOND);

		scenario.models[2] = kicked(iostat);
		scenario.models[2].start_ns = start_ns;
		FOR_EACH_SEED (run, &scenario) {
			EXPECT(run->measuring_ns, <, MS);
			EXPECT(run->ended_ns, <, 6260 * MS);
			EXPECT(run->complete, ==, run->barriers);
			EXPECT(run->accounts[2].missed, ==, 0);
			EXPECT(run->accounts[2].samples, >=, (5700 * MS - start_ns) / SECOND);
		}
	}
}

TEST(no_mishap_keeps_a_run_with_short_rows_from_ending)
{
	const enum mishap mishaps[] = {CLOCK_STEP, MACHINE_PAUSE, STALL, SUSPENSION, CTRL_C};

	for (uint64_t seed = 1; seed <= 500; seed++) {
		uint64_t dice = seed * 7919;
		struct scenario scenario = short_rows(0);
		int64_t at_ns = random_between(&dice, 10 * MS, 3 * SECOND);
		int64_t length_ns = random_between(&dice, 0, 2 * SECOND);
		const struct outcome *run;

		scenario.models[2] = kicked(iostat);
		scenario.mishaps[0] = (struct scheduled_mishap){
			mishaps[seed % 5], at_ns, seed % 10 == 0 ? -length_ns : length_ns};
		at_ns += length_ns + random_between(&dice, 0, 2 * SECOND);
		scenario.mishaps[1] = (struct scheduled_mishap){WORKLOAD_ENDS, .at_ns = at_ns};
		run = world_run(&scenario, seed);
		EXPECT(run->state, ==, SYNC_DONE);
		EXPECT(run->ended_ns - at_ns, <, SECOND);
	}
}

TEST(kicked_presets_meet_the_next_barrier_of_the_period_that_holds_would_give)
{
	struct scenario scenario = {{.measure_count = 3,
				     .starts_at_once = true,
				     .assumed_ns = SECOND,
				     .needed_ns = 1003 * MS},
				    .count = 2,
				    {kicked(iostat), kicked(mpstat)}};
	const struct outcome *run;

	FOR_EACH_SEED (run, &scenario) {
		EXPECT(run->period_ns, ==, 1010 * MS);
		EXPECT(run->measuring_ns, <, 1050 * MS);
		EXPECT(run->complete, ==, 3);
	}
}

TEST(a_period_that_holds_would_stretch_far_is_kept_if_every_slow_tool_can_be_hurried)
{
	struct scenario scenario = {{.interval_ns = 500 * MS, .measure_count = 20},
				    .count = 3,
				    {vmstat, iostat, script(480 * MS)}};
	const struct outcome *run;

	scenario.models[0].setup.fallback = &drive_gate.traits;
	FOR_EACH_SEED (run, &scenario)
		EXPECT(run->period_ns, ==, 1010 * MS);
	scenario.models[1].setup.fallback = &drive_kick.traits;
	FOR_EACH_SEED (run, &scenario) {
		EXPECT(run->period_ns, ==, 500 * MS);
		EXPECT(run->complete, ==, 20);
	}
	scenario.setup.interval_ns = 960 * MS;
	FOR_EACH_SEED (run, &scenario)
		EXPECT(run->period_ns, ==, 1008 * MS);
}

static void expect_period_despite_stall(struct scenario scenario, int64_t period_ns)
{
	int stretched = 0;

	for (uint64_t seed = 1; seed <= 200; seed++) {
		uint64_t dice = seed * 7919;
		int64_t at_ns = random_between(&dice, 0, 8 * period_ns), got_ns;

		scenario.mishaps[0] = (struct scheduled_mishap){
			seed % 2 ? MACHINE_PAUSE : STALL, at_ns,
			random_between(&dice, MS, period_ns * (int64_t)(1 + seed % 3))};
		got_ns = world_run(&scenario, seed)->period_ns;
		/* A delay that is hardly more than a tool's own unevenness can't be told from it.
		 */
		EXPECT(got_ns, <=, period_ns * 105 / 100);
		stretched += got_ns != period_ns;
	}
	EXPECT(stretched, <=, 1);
}

TEST(one_stall_while_learning_does_not_stretch_the_period)
{
	struct model fast_perf = known_perf, uneven = script(230 * MS);
	struct sync_setup setup = {.measure_count = 2, .visible_files = COUNTERS_ALL};

	expect_period_despite_stall(
		(struct scenario){setup, .count = 3, {known_vmstat, known_iostat, known_perf}},
		1010 * MS);
	setup.interval_ns = 100 * MS;
	fast_perf.sleep_ns = 95200 * US;
	fast_perf.setup.nominal_ns = 95 * MS;
	expect_period_despite_stall((struct scenario){setup, .count = 1, {fast_perf}}, 100 * MS);
	setup.interval_ns = 200 * MS;
	expect_period_despite_stall(
		(struct scenario){setup, .count = 2, {script(190 * MS), script(180 * MS)}},
		200 * MS);
	setup = (struct sync_setup){.interval_ns = 300 * MS, .measure_count = 2};
	expect_period_despite_stall((struct scenario){setup, .count = 1, {script(290 * MS)}},
				    300 * MS);
	setup.interval_ns = 250 * MS;
	uneven.work_ns[1] = 4 * MS;
	expect_period_despite_stall((struct scenario){setup, .count = 1, {uneven}}, 250 * MS);
	setup.interval_ns = 150 * MS;
	fast_perf.sleep_ns = fast_perf.setup.nominal_ns = 140 * MS;
	fast_perf.work_ns[1] = 4 * MS;
	expect_period_despite_stall((struct scenario){setup, .count = 1, {fast_perf}}, 150 * MS);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(with_quick_sources_neither_end_waits_for_a_barrier),
		cmocka_unit_test(a_tool_joins_such_a_run_when_it_is_ready_and_misses_nothing),
		cmocka_unit_test(no_mishap_keeps_a_run_with_short_rows_from_ending),
		cmocka_unit_test(
			kicked_presets_meet_the_next_barrier_of_the_period_that_holds_would_give),
		cmocka_unit_test(
			a_period_that_holds_would_stretch_far_is_kept_if_every_slow_tool_can_be_hurried),
		cmocka_unit_test(one_stall_while_learning_does_not_stretch_the_period),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
