/*
 * The six steps of the method, and the options that shape them, on tools that restart their timer.
 */
#include <stdlib.h>

#include "world.h"

/* Each has a CPU, so that nothing but the method decides the errors. */
static struct scenario four_tools(int64_t barriers)
{
	return (struct scenario){{.measure_count = barriers, .cpus = 4},
				 4,
				 .models = {vmstat, iostat, mpstat, perf}};
}

TEST(four_real_tools_lock_within_ten_periods)
{
	struct scenario scenario = four_tools(60);
	const struct outcome *run;

	FOR_EACH_SEED (run, &scenario) {
		EXPECT(run->period_ns, ==, 1010 * MS);
		EXPECT(run->cause, ==, 3);
		EXPECT(run->lock_ns, <=, 10 * run->period_ns);
		EXPECT(run->barriers, ==, 60);
		EXPECT(run->complete, ==, 60);
		EXPECT(run->skews.max, <, 200 * US);
		for (const struct account *each = run->accounts; each < run->accounts + 4; each++) {
			EXPECT(each->timer, ==, TIMER_RESTARTING);
			EXPECT(each->worst_ns, <, 130 * US);
			EXPECT(each->holds, ==, 60);
			EXPECT(each->extra + each->damaged + each->tool.spoiled, ==, 0);
			EXPECT(each->tool.longest_boost_ns, <=, 52 * MS);
		}
	}
}

TEST(left_alone_they_drift_apart)
{
	struct scenario scenario = four_tools(60);
	const struct outcome *run;

	scenario.setup.watch_only = true;
	FOR_EACH_SEED (run, &scenario) {
		EXPECT(run->period_ns, ==, SECOND);
		EXPECT(run->lock_ns, ==, NEVER);
		EXPECT(run->barriers, ==, 60);
		EXPECT(run->skews.max, >, 100 * MS);
		EXPECT(run->accounts[0].tool.longest_hold_ns +
			       run->accounts[0].tool.longest_boost_ns,
		       ==, 0);
	}
}

TEST(the_period_is_the_first_stretch_that_fits)
{
	static const struct {
		int64_t interval_ns, sleep_ns, period_ns;
	} cases[] = {
		{SECOND, 990 * MS, SECOND},       {SECOND, 998 * MS, 1010 * MS},
		{SECOND, 1012 * MS, 1020 * MS},   {SECOND, 1150 * MS, 1200 * MS},
		{SECOND, 1900 * MS, 2 * SECOND},  {100 * MS, SECOND, 1010 * MS},
		{2 * SECOND, SECOND, 2 * SECOND}, {0, 250 * MS, 255 * MS},
		{0, 5 * SECOND, 5050 * MS},       {20 * MS, 17 * MS, 20 * MS},
	};
	const struct outcome *run;

	for (size_t i = 0; i < COUNT_OF(cases); i++) {
		struct scenario scenario = {
			{.interval_ns = cases[i].interval_ns, .measure_count = 10},
			1,
			.models = {script(cases[i].sleep_ns)}};

		FOR_EACH_SEED (run, &scenario) {
			EXPECT(run->period_ns, ==, cases[i].period_ns);
			EXPECT(run->cause == NO_COLLECTOR, ==,
			       cases[i].period_ns == cases[i].interval_ns);
			EXPECT(run->complete, ==, 10);
			EXPECT(run->accounts[0].worst_ns, <, 250 * US);
		}
	}
}

TEST(any_offset_gives_its_equivalent_phase)
{
	const int64_t offsets_ns[] = {250 * MS, -750 * MS, 3250 * MS, -1000750 * MS};
	const struct outcome *run;

	for (size_t i = 0; i < COUNT_OF(offsets_ns); i++) {
		struct scenario scenario = {
			{.interval_ns = SECOND, .offset_ns = offsets_ns[i], .measure_count = 5},
			1,
			.models = {script(900 * MS)}};

		FOR_EACH_SEED (run, &scenario) {
			EXPECT(run->offset_ns, ==, 250 * MS);
			EXPECT(run->accounts[0].worst_ns, <, 250 * US);
		}
	}
}

TEST(the_first_barrier_waits_and_nothing_is_held_meanwhile)
{
	struct scenario scenario = four_tools(5);
	const struct outcome *run;

	scenario.setup.first_barrier_ns = 30 * SECOND;
	FOR_EACH_SEED (run, &scenario) {
		EXPECT(run->first_barrier_ns, >=, 30 * SECOND);
		EXPECT(run->lock_ns, <, 34 * SECOND);
		EXPECT(run->accounts[0].tool.longest_hold_ns, <, 1200 * MS);
	}
}

TEST(a_duration_is_covered_by_whole_periods)
{
	struct scenario scenario = four_tools(0);

	scenario.setup.measure_ns = 10 * SECOND;
	EXPECT(world_run(&scenario, 1)->barriers, ==, 10);
}

TEST(a_slightly_late_tool_catches_up_and_a_very_late_one_skips)
{
	struct scenario scenario = four_tools(300);
	const struct outcome *run;

	scenario.models[0].changes_ns = 20 * SECOND;
	scenario.models[0].late_one_in = 30;
	scenario.models[0].late_ns = 22 * MS;
	FOR_EACH_SEED (run, &scenario) {
		EXPECT(run->accounts[0].missed, <=, 3);
		EXPECT(histogram_percentile(&run->skews, 75), <, 200 * US);
		EXPECT(run->accounts[0].align, ==, ALIGN_WRITE);
		EXPECT(run->accounts[1].worst_ns, <, 130 * US);
	}
	scenario.models[0].late_one_in = 0;
	scenario.models[0].silent_ns[0] = 20 * SECOND;
	scenario.models[0].silent_ns[1] = 21500 * MS;
	FOR_EACH_SEED (run, &scenario) {
		EXPECT(run->accounts[0].missed, <=, 2);
		EXPECT(run->locked_streak, >, 280);
	}
}

TEST(a_silent_tool_leaves_gaps_for_itself_and_rejoins)
{
	struct scenario scenario = four_tools(300);
	const struct outcome *run;

	scenario.models[1].silent_ns[0] = 30 * SECOND;
	scenario.models[1].silent_ns[1] = 200 * SECOND;
	FOR_EACH_SEED (run, &scenario) {
		EXPECT(run->accounts[1].missed, >=, 166);
		EXPECT(run->accounts[1].missed, <=, 170);
		EXPECT(run->accounts[0].missed + run->accounts[2].missed + run->accounts[3].missed,
		       ==, 0);
		EXPECT(run->locked_streak, >, 100);
	}
}

TEST(a_tool_that_is_silent_from_the_start_is_named_and_joins_later)
{
	struct scenario scenario = four_tools(100);
	const struct outcome *run;

	scenario.models[1] = script(900 * MS);
	scenario.models[1].silent_ns[1] = 40 * SECOND;
	FOR_EACH_SEED (run, &scenario) {
		EXPECT(NOTICED(run->accounts[1].notices, NOTICE_NO_RHYTHM), ==, true);
		EXPECT(run->lock_ns, <, 12 * SECOND);
		EXPECT(run->accounts[1].samples, >, 55);
		EXPECT(run->locked_streak, >, 50);
	}
}

TEST(a_dead_tool_leaves_gaps_and_a_restarted_one_rejoins)
{
	struct scenario scenario = four_tools(60);
	const struct outcome *run;

	scenario.models[0].dies_ns = scenario.models[3].dies_ns = 30 * SECOND;
	scenario.models[3].setup.restarts = true;
	FOR_EACH_SEED (run, &scenario) {
		EXPECT(run->barriers, ==, 60);
		EXPECT(run->accounts[0].status, ==, STATUS_DEAD);
		EXPECT(run->accounts[0].missed, >, 35);
		EXPECT(run->accounts[3].missed, <=, 3);
		EXPECT(run->accounts[3].worst_ns, <, 31 * MS);
		EXPECT(run->locked_streak, >, 30);
	}
}

TEST(a_run_whose_tools_are_all_silent_or_dead_ends)
{
	struct scenario scenario = {{.measure_count = 1000}, 1, .models = {vmstat}};
	const struct outcome *run;

	scenario.models[0].silent_ns[1] = 1000 * SECOND;
	run = world_run(&scenario, 1);
	EXPECT(run->state, ==, SYNC_FAILED);
	EXPECT(NOTICED(run->accounts[0].notices, NOTICE_ALL_SILENT), ==, true);
	EXPECT(run->ended_ns, <, 16 * SECOND);
	scenario.models[0] = vmstat;
	scenario.models[0].dies_ns = 20 * SECOND;
	run = world_run(&scenario, 1);
	EXPECT(run->state, ==, SYNC_DONE);
	EXPECT(NOTICED(run->notices, NOTICE_ALL_ENDED), ==, true);
}

TEST(the_lock_timeout_names_the_culprit_and_goes_on_or_fails)
{
	struct scenario scenario = four_tools(10);
	const struct outcome *run;

	scenario.models[2] = (struct model){SLEEPS, 800 * MS, .work_ns = {MS, 100 * MS},
					    .setup.align = ALIGN_WRITE};
	FOR_EACH_SEED (run, &scenario) {
		EXPECT(run->lock_ns, ==, NEVER);
		EXPECT(run->barriers, ==, 10);
		EXPECT(NOTICED(run->accounts[2].notices, NOTICE_CULPRIT), ==, true);
		EXPECT(NOTICED(run->accounts[0].notices, NOTICE_CULPRIT), ==, false);
	}
	scenario.setup.require_lock = true;
	scenario.setup.lock_timeout_ns = 20 * SECOND;
	FOR_EACH_SEED (run, &scenario) {
		EXPECT(run->state, ==, SYNC_FAILED);
		EXPECT(run->ended_ns / MS, ==, 20000);
	}
	scenario.models[2].setup.tolerance_ns = 100 * MS;
	FOR_EACH_SEED (run, &scenario)
		EXPECT(run->lock_ns, <, 20 * SECOND);
}

TEST(alignment_returns_after_a_clock_step_either_way)
{
	const int64_t steps_ns[] = {3 * MS,    -3 * MS,    400 * MS,       -400 * MS,
				    5300 * MS, -5300 * MS, 86400 * SECOND, -86400 * SECOND};
	struct scenario scenario = four_tools(40);
	const struct outcome *run;

	for (size_t i = 0; i < COUNT_OF(steps_ns); i++) {
		scenario.mishaps[0].what = CLOCK_STEP;
		scenario.mishaps[0].at_ns = 20 * SECOND;
		scenario.mishaps[0].length_ns = steps_ns[i];
		FOR_EACH_SEED (run, &scenario) {
			EXPECT(run->clock_steps, ==, 1);
			EXPECT(run->epochs, ==, steps_ns[i] < -2 * SECOND ? 2 : 1);
			EXPECT(run->barriers, ==, 40);
			EXPECT(run->complete, >=, 38);
			EXPECT(run->locked_streak, >, 18);
			EXPECT(run->accounts[0].tool.longest_hold_ns, <, 2 * run->period_ns);
		}
	}
}

TEST(alignment_returns_after_a_pause)
{
	const int64_t pauses_ns[] = {2300 * MS, 40 * SECOND, 86400 * SECOND};
	struct scenario scenario = four_tools(100);
	const struct outcome *run;

	for (size_t i = 0; i < 2 * COUNT_OF(pauses_ns); i++) {
		scenario.mishaps[0].what = i % 2 ? CTRL_Z : MACHINE_PAUSE;
		scenario.mishaps[0].at_ns = 20 * SECOND;
		scenario.mishaps[0].length_ns = pauses_ns[i / 2];
		FOR_EACH_SEED (run, &scenario) {
			EXPECT(NOTICED(run->notices, NOTICE_STALLED), ==, true);
			EXPECT(run->barriers, ==, 100);
			EXPECT(run->locked_streak, >, 38);
		}
	}
}

TEST(an_interrupt_ends_the_run_at_once_with_whole_barriers)
{
	struct scenario scenario = four_tools(0);
	const struct outcome *run;

	scenario.mishaps[0].what = CTRL_C;
	scenario.mishaps[0].at_ns = 20 * SECOND;
	FOR_EACH_SEED (run, &scenario) {
		EXPECT(run->state, ==, SYNC_DONE);
		EXPECT(run->ended_ns, <, 20200 * MS);
		EXPECT(run->complete, ==, run->barriers);
		EXPECT(run->accounts[0].samples, ==, run->barriers);
	}
}

TEST(tools_that_outnumber_the_cpus_wait_for_each_other)
{
	struct scenario scenario = four_tools(60);
	const struct outcome *run;

	scenario.setup.cpus = 2;
	FOR_EACH_SEED (run, &scenario) {
		EXPECT(run->complete, ==, 60);
		EXPECT(histogram_percentile(&run->skews, 50), >, 100 * US);
		EXPECT(histogram_percentile(&run->skews, 50), <, 350 * US);
	}
}

/* 256 tools each work for 700 us before they write, which takes two CPUs 90 ms. */
TEST(a_crowd_on_two_cpus_has_the_skew_of_its_work)
{
	struct scenario scenario = {{.interval_ns = SECOND, .measure_count = 5},
				    .count = TOOLS_MAX};
	const struct outcome *run;

	for (int i = 0; i < TOOLS_MAX; i++) {
		scenario.models[i] = script(700 * MS);
		scenario.models[i].start_ns = i * MS;
	}
	run = world_run(&scenario, 1);
	EXPECT(run->lock_ns, ==, NEVER);
	EXPECT(run->complete, ==, 5);
	EXPECT(histogram_percentile(&run->skews, 1), >, 85 * MS);
	EXPECT(run->skews.max, <, 100 * MS);
}

TEST(two_hundred_and_fifty_six_tools_lock)
{
	struct scenario scenario = {
		{.interval_ns = 100 * MS, .measure_count = 10, .cpus = TOOLS_MAX},
		.count = TOOLS_MAX};
	const struct outcome *run;

	for (int i = 0; i < TOOLS_MAX; i++) {
		scenario.models[i] = script(90 * MS);
		scenario.models[i].start_ns = i * MS;
	}
	run = world_run(&scenario, 1);
	EXPECT(run->complete, ==, 10);
	EXPECT(run->skews.max, <, 500 * US);
}

/* The period is a minute, since a year of seconds takes minutes. SIM_YEAR_PERIOD_S sets another. */
TEST(a_year_shows_no_trend)
{
	const char *given = getenv("SIM_YEAR_PERIOD_S");
	int64_t period_ns = (given ? strtol(given, NULL, 10) : 60) * SECOND;
	int64_t barriers = 365 * 86400 * SECOND / period_ns;
	struct scenario scenario = {{.interval_ns = period_ns, .measure_count = barriers},
				    2,
				    .models = {script(period_ns - 50 * MS), script(period_ns)}};
	const struct outcome *run;

	scenario.models[1].kind = DEADLINES;
	scenario.models[1].start_ns = period_ns / 2;
	run = world_run(&scenario, 1);
	EXPECT(run->ended_ns, >, 365 * 86400 * SECOND);
	EXPECT(run->complete, ==, barriers);
	for (const struct account *each = run->accounts; each < run->accounts + 2; each++) {
		EXPECT(each->worst_ns, <, 250 * US);
		EXPECT(abs64(each->late_sum_ns - each->early_sum_ns) / (barriers / 10), <, US);
	}
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(four_real_tools_lock_within_ten_periods),
		cmocka_unit_test(left_alone_they_drift_apart),
		cmocka_unit_test(the_period_is_the_first_stretch_that_fits),
		cmocka_unit_test(any_offset_gives_its_equivalent_phase),
		cmocka_unit_test(the_first_barrier_waits_and_nothing_is_held_meanwhile),
		cmocka_unit_test(a_duration_is_covered_by_whole_periods),
		cmocka_unit_test(a_slightly_late_tool_catches_up_and_a_very_late_one_skips),
		cmocka_unit_test(a_silent_tool_leaves_gaps_for_itself_and_rejoins),
		cmocka_unit_test(a_tool_that_is_silent_from_the_start_is_named_and_joins_later),
		cmocka_unit_test(a_dead_tool_leaves_gaps_and_a_restarted_one_rejoins),
		cmocka_unit_test(a_run_whose_tools_are_all_silent_or_dead_ends),
		cmocka_unit_test(the_lock_timeout_names_the_culprit_and_goes_on_or_fails),
		cmocka_unit_test(alignment_returns_after_a_clock_step_either_way),
		cmocka_unit_test(alignment_returns_after_a_pause),
		cmocka_unit_test(an_interrupt_ends_the_run_at_once_with_whole_barriers),
		cmocka_unit_test(tools_that_outnumber_the_cpus_wait_for_each_other),
		cmocka_unit_test(a_crowd_on_two_cpus_has_the_skew_of_its_work),
		cmocka_unit_test(two_hundred_and_fifty_six_tools_lock),
		cmocka_unit_test(a_year_shows_no_trend),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
