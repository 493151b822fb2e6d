/* Every kind of timer, every way to drive a collector, and every policy. */
#include "world.h"

/* The tool under test is the first. The second is an ordinary one, which it must not disturb. */
static struct scenario beside_script(struct model model, int64_t interval_ns, int64_t barriers)
{
	return (struct scenario){{.interval_ns = interval_ns, .measure_count = barriers},
				 2,
				 .models = {model, script(interval_ns * 9 / 10)}};
}

/* One whole, fresh sample at each barrier, and no others. */
static void expect_whole(const struct outcome *run, int64_t error_ns)
{
	const struct account *tested = &run->accounts[0];

	EXPECT(run->lock_ns, <, NEVER);
	EXPECT(run->complete, ==, run->barriers);
	EXPECT(abs64(tested->true_samples - run->barriers), <=, 1);
	EXPECT(tested->extra + tested->doubled + tested->damaged + tested->tool.spoiled, ==, 0);
	EXPECT(tested->worst_ns, <, error_ns);
	EXPECT(run->accounts[1].worst_ns, <, 250 * US);
}

TEST(an_absolute_schedule_fits_its_own_interval_and_is_held_each_time)
{
	struct scenario scenario = beside_script(
		(struct model){DEADLINES, 250 * MS, .work_ns = {50 * US, 90 * US}}, 250 * MS, 100);
	const struct outcome *run;

	scenario.setup.resync_every = 5;
	scenario.models[1].sleep_ns = 246 * MS;
	FOR_EACH_SEED (run, &scenario) {
		EXPECT(run->period_ns, ==, 250 * MS);
		EXPECT(run->accounts[0].timer, ==, TIMER_ABSOLUTE);
		EXPECT(run->accounts[0].worst_ns, <, 2 * MS);
		EXPECT(run->accounts[0].holds, >=, run->accounts[0].worst_ns < 100 * US ? 99 : 0);
		EXPECT(run->accounts[0].missed + run->accounts[0].extra, ==, 0);
	}
}

TEST(an_absolute_schedule_on_a_stretched_grid_wraps_without_doubling)
{
	struct scenario scenario = {
		{.measure_count = 505},
		2,
		.models = {{DEADLINES, SECOND, .work_ns = {300 * US, 400 * US}, .writes = 4},
			   vmstat}};
	const struct outcome *run;

	FOR_EACH_SEED (run, &scenario) {
		const struct account *tested = &run->accounts[0];

		EXPECT(run->period_ns, ==, 1010 * MS);
		EXPECT(run->complete, ==, 505);
		EXPECT(tested->extra, >=, 5);
		EXPECT(tested->extra, <=, 6);
		EXPECT(tested->doubled, ==, 0);
		EXPECT(tested->worst_ns, <, 3 * MS);
		EXPECT(histogram_percentile(&run->skews, 98), <, 250 * US);
		EXPECT(tested->tool.spoiled + tested->damaged, ==, 0);
	}
}

TEST(a_faster_absolute_schedule_gives_extras_and_never_two_samples_in_one)
{
	struct scenario scenario =
		beside_script((struct model){DEADLINES, .sleep_ns = 300 * MS}, SECOND, 60);
	const struct outcome *run;

	FOR_EACH_SEED (run, &scenario) {
		EXPECT(run->complete, ==, 60);
		EXPECT(run->accounts[0].doubled, ==, 0);
		EXPECT(abs64(run->accounts[0].extra - 140), <=, 1);
		EXPECT(run->accounts[0].worst_ns, <, 2 * MS);
	}
}

TEST(a_countdown_is_aligned)
{
	struct scenario scenario = beside_script(
		(struct model){COUNTS_DOWN, SECOND, .work_ns = {6 * MS, 6200 * US}, .writes = 30},
		SECOND, 100);
	const struct outcome *run;

	FOR_EACH_SEED (run, &scenario) {
		EXPECT(run->accounts[0].timer, ==, TIMER_COUNTDOWN);
		EXPECT(run->accounts[0].tool.longest_boost_ns, <, 60 * MS);
		EXPECT(run->lock_ns, <, 13 * SECOND);
		expect_whole(run, 300 * US);
	}
}

TEST(a_stall_in_the_probe_is_not_taken_for_a_countdown_for_long)
{
	struct scenario scenario = {{.measure_count = 20}, 1, .models = {vmstat}};
	const struct outcome *run;

	scenario.models[0].silent_ns[0] = 2100 * MS;
	scenario.models[0].silent_ns[1] = 3100 * MS;
	FOR_EACH_SEED (run, &scenario) {
		EXPECT(run->accounts[0].timer, ==, TIMER_RESTARTING);
		EXPECT(run->lock_ns, <, 11 * SECOND);
		EXPECT(run->accounts[0].worst_ns, <, 130 * US);
	}
}

TEST(a_tool_that_samples_on_sigcont_is_aligned)
{
	struct scenario scenario = beside_script(
		(struct model){CONTINUES, SECOND, .work_ns = {6 * MS, 6200 * US}, .writes = 30},
		SECOND, 100);
	const struct outcome *run;

	FOR_EACH_SEED (run, &scenario)
		expect_whole(run, 300 * US);
}

TEST(a_pause_inside_a_sample_does_not_split_it)
{
	static const int64_t cases[][4] = {
		/* the least pause, the most, the sleep, the interval */
		{120 * MS, 120 * MS, 300 * MS, 500 * MS},
		{120 * MS, 120 * MS, 130 * MS, 250 * MS},
		{50 * MS, 300 * MS, SECOND, SECOND},
	};
	const struct outcome *run;

	for (size_t i = 0; i < COUNT_OF(cases); i++) {
		struct model model = {SLEEPS, cases[i][2], .pause_ns = {cases[i][0], cases[i][1]},
				      .work_ns = {100 * US, 200 * US}};
		struct scenario scenario = beside_script(model, cases[i][3], 54);

		FOR_EACH_SEED (run, &scenario) {
			EXPECT(run->accounts[0].align, ==, ALIGN_WRITE);
			expect_whole(run, 200 * US);
		}
	}
}

TEST(a_pause_that_grows_splits_one_sample_and_says_so)
{
	struct model model = {SLEEPS, 600 * MS, .pause_ns = {MS, MS}, .changes_ns = 30 * SECOND,
			      .later_pause_ns = 200 * MS};
	struct scenario scenario = beside_script(model, SECOND, 60);
	const struct outcome *run;

	FOR_EACH_SEED (run, &scenario) {
		EXPECT(NOTICED(run->accounts[0].notices, NOTICE_SAMPLE_SPLIT), ==, true);
		EXPECT(run->accounts[0].extra, ==, 1);
		EXPECT(run->complete, ==, 60);
		EXPECT(run->accounts[0].tool.spoiled, ==, 0);
	}
}

TEST(slow_and_jittery_work_is_aligned_by_its_wake)
{
	struct scenario scenario = beside_script(
		(struct model){SLEEPS, SECOND, .work_ns = {50 * MS, 300 * MS}}, SECOND, 60);
	const struct outcome *run;

	for (enum align align = ALIGN_AUTO; align <= ALIGN_WAKE; align += ALIGN_WAKE) {
		scenario.models[0].setup.align = align;
		FOR_EACH_SEED (run, &scenario) {
			EXPECT(run->period_ns, ==, 1500 * MS);
			EXPECT(run->accounts[0].align, ==, ALIGN_WAKE);
			EXPECT(NOTICED(run->accounts[0].notices, NOTICE_WAKE_ALIGNED), ==,
			       align == ALIGN_AUTO);
			expect_whole(run, 100 * US);
		}
	}
}

TEST(slow_but_steady_work_is_aligned_by_its_write)
{
	struct scenario scenario = beside_script(
		(struct model){SLEEPS, 500 * MS, .work_ns = {400 * MS, 400200 * US}}, SECOND, 60);
	const struct outcome *run;

	FOR_EACH_SEED (run, &scenario) {
		EXPECT(run->accounts[0].align, ==, ALIGN_WRITE);
		expect_whole(run, 300 * US);
	}
}

TEST(a_tool_that_outgrows_the_period_is_never_shown_as_aligned)
{
	struct model model = script(900 * MS);
	struct scenario scenario;
	const struct outcome *run;

	model.changes_ns = 20 * SECOND;
	model.later_sleep_ns = 1015 * MS;
	scenario = beside_script(model, SECOND, 200);
	FOR_EACH_SEED (run, &scenario) {
		EXPECT(run->accounts[0].align, ==, ALIGN_WRITE);
		EXPECT(run->accounts[0].missed, >, 1);
		EXPECT(run->locked_streak, ==, 0);
	}
}

TEST(a_tool_that_speeds_up_is_caught_again)
{
	struct model model = script(900 * MS);
	struct scenario scenario;
	const struct outcome *run;

	model.changes_ns = 20 * SECOND;
	model.later_sleep_ns = 600 * MS;
	scenario = beside_script(model, SECOND, 60);
	FOR_EACH_SEED (run, &scenario)
		EXPECT(run->locked_streak, >, 35);
}

TEST(a_poll_that_hangs_delays_nobody_and_rejoins)
{
	struct model bmc = {POLLED, .work_ns = {35 * MS, 45 * MS},
			    .silent_ns = {20 * SECOND, 140 * SECOND}};
	struct scenario scenario = beside_script(bmc, SECOND, 200);
	const struct outcome *run;

	FOR_EACH_SEED (run, &scenario) {
		EXPECT(run->period_ns, ==, SECOND);
		EXPECT(run->accounts[0].align, ==, ALIGN_WAKE);
		EXPECT(abs64(run->accounts[0].missed - 120), <=, 1);
		EXPECT(run->accounts[0].worst_ns, <, 50 * US);
		EXPECT(run->accounts[1].samples, ==, 200);
		EXPECT(run->locked_streak, >=, 200);
	}
}

TEST(a_quick_poll_and_a_kick_are_aligned_by_their_writes)
{
	const struct outcome *run;

	for (enum kind kind = POLLED; kind <= KICKED; kind++) {
		struct scenario scenario = beside_script(
			(struct model){kind, .work_ns = {800 * US, 900 * US}, .writes = 9},
			100 * MS, 100);

		FOR_EACH_SEED (run, &scenario) {
			EXPECT(run->accounts[0].align, ==, ALIGN_WRITE);
			expect_whole(run, 130 * US);
		}
	}
}

TEST(every_fifth_barrier_takes_a_slow_tool_or_poll)
{
	const struct model models[] = {
		{SLEEPS, 4800 * MS, .setup.every = 5},
		{POLLED, .work_ns = {3 * SECOND, 4 * SECOND}, .setup.every = 5},
	};
	const struct outcome *run;

	for (size_t i = 0; i < COUNT_OF(models); i++) {
		struct scenario scenario = beside_script(models[i], SECOND, 100);

		scenario.models[0].setup.align = i ? ALIGN_WAKE : ALIGN_AUTO;
		FOR_EACH_SEED (run, &scenario) {
			EXPECT(run->period_ns, ==, SECOND);
			EXPECT(run->accounts[0].samples, >=, 19);
			EXPECT(run->accounts[0].samples + run->accounts[0].missed, ==, 20);
			EXPECT(run->accounts[0].worst_ns, <, 100 * US);
		}
	}
}

TEST(exact_gates_or_kicks_only_what_does_not_fit)
{
	struct scenario scenario = {{.exact = true, .measure_count = 60, .cpus = 3},
				    3,
				    .models = {vmstat, script(900 * MS), iostat}};
	const struct outcome *run;

	scenario.models[0].setup.fallback = scenario.models[1].setup.fallback = &drive_gate.traits;
	scenario.models[2].setup.fallback = &drive_kick.traits;
	FOR_EACH_SEED (run, &scenario) {
		EXPECT(run->period_ns, ==, SECOND);
		EXPECT(run->accounts[0].tool.gated, ==, true);
		EXPECT(run->accounts[1].tool.gated, ==, false);
		EXPECT(run->accounts[2].tool.model.kind, ==, KICKED);
		expect_whole(run, 130 * US);
	}
}

TEST(exact_fails_for_what_nothing_can_fit)
{
	struct scenario scenario = {{.exact = true, .measure_count = 60}, 1, .models = {vmstat}};
	const struct outcome *run;

	scenario.models[0].sleep_is_hidden = true;
	for (int has_gate = false; has_gate <= true; has_gate++) {
		scenario.models[0].setup.fallback = has_gate ? &drive_gate.traits : NULL;
		FOR_EACH_SEED (run, &scenario) {
			const struct event *told = &run->accounts[0].last_notice;

			EXPECT(run->state, ==, SYNC_FAILED);
			EXPECT(told->notice.code, ==, NOTICE_CANT_BE_EXACT);
			EXPECT(told->notice.a, >, SECOND);
			EXPECT(told->notice.a, <, SECOND + MS);
			EXPECT(told->notice.b, ==, 1010 * MS);
			EXPECT(run->ended_ns, <, 10 * SECOND);
		}
	}
}

TEST(resync_trades_holds_for_error)
{
	struct scenario scenario = {
		{.measure_count = 100, .resync_every = 5}, 2, .models = {vmstat, perf}};
	const struct outcome *run;

	FOR_EACH_SEED (run, &scenario) {
		EXPECT(run->accounts[0].holds, ==, 20);
		EXPECT(run->complete, ==, 100);
		EXPECT(run->accounts[0].worst_ns, <, 40 * MS);
		EXPECT(run->skews.max, <, 8 * MS);
		EXPECT(histogram_percentile(&run->skews, 20), <, 200 * US);
	}
	scenario.setup.resync_every = 0;
	scenario.setup.resync_drift_ns = 25 * MS;
	FOR_EACH_SEED (run, &scenario) {
		EXPECT(abs64(run->accounts[0].holds - 33), <=, 1);
		EXPECT(run->complete, ==, 100);
		EXPECT(run->accounts[0].worst_ns, <=, 25 * MS);
	}
}

TEST(a_long_resync_never_lets_a_tool_slip_a_barrier)
{
	struct scenario scenario = {
		{.measure_count = 500, .resync_every = 1000}, 1, .models = {vmstat}};
	const struct outcome *run;

	FOR_EACH_SEED (run, &scenario) {
		EXPECT(run->complete, ==, 500);
		EXPECT(run->accounts[0].extra, ==, 0);
		EXPECT(run->accounts[0].holds, <, 17);
	}
}

TEST(max_delay_spreads_a_correction_over_several_samples)
{
	struct scenario scenario = {
		{.measure_count = 20, .max_delay_ns = 50 * MS}, 2, .models = {vmstat, perf}};
	const struct outcome *run;

	scenario.models[1].start_ns = 400 * MS;
	FOR_EACH_SEED (run, &scenario) {
		EXPECT(run->accounts[0].tool.longest_delay_ns, <=, 51 * MS);
		EXPECT(run->accounts[1].tool.longest_delay_ns, <=, 51 * MS);
		EXPECT(run->lock_ns, <, 36 * SECOND);
		EXPECT(run->complete, ==, 20);
		EXPECT(run->skews.max, <, 200 * US);
	}
	scenario.setup.max_delay_ns = 5 * MS;
	run = world_run(&scenario, 1);
	EXPECT(NOTICED(run->accounts[0].notices, NOTICE_DELAY_TOO_SMALL), ==, true);
}

static struct model random_model(uint64_t *seed)
{
	struct model model = {
		.kind = (enum kind)random_between(seed, SLEEPS, KICKED),
		.sleep_ns = random_between(seed, 20 * MS, 400 * MS),
		.start_ns = random_between(seed, 0, 500 * MS),
		.work_ns = {0, random_between(seed, 0, 3) ? 300 * US : 80 * MS},
		.pause_ns = {0, random_between(seed, 0, 3) ? 0 : 30 * MS},
		.writes = (int)random_between(seed, 1, 5),
		.banner = random_between(seed, 0, 1),
		.late_one_in = (int)random_between(seed, 0, 30),
		.late_ns = random_between(seed, 0, 600 * MS),
		.changes_ns = random_between(seed, 1, 20 * SECOND),
		.later_sleep_ns =
			random_between(seed, 0, 1) * random_between(seed, 20 * MS, 400 * MS),
		.dies_ns = random_between(seed, 0, 4) ? 0 : random_between(seed, 1, 20 * SECOND),
		.setup.every = random_between(seed, 0, 3) ? 1 : random_between(seed, 2, 5),
		.setup.align = (enum align)random_between(seed, ALIGN_AUTO, ALIGN_WAKE),
		.setup.fallback = &drive_gate.traits,
		.setup.timeout_ns = random_between(seed, 0, 1) * random_between(seed, MS, SECOND),
	};

	model.silent_ns[0] = random_between(seed, 0, 40 * SECOND);
	model.silent_ns[1] = model.silent_ns[0] + random_between(seed, 0, 5 * SECOND);
	model.setup.restarts = model.kind == POLLED || random_between(seed, 0, 1);
	return model;
}

/*
 * The simulator's own checks are the test: every barrier ends exactly once, and no tool is held at
 * the end.
 */
TEST(nothing_breaks_the_books)
{
	int64_t finished = 0;

	for (uint64_t seed = 1; seed <= 1000; seed++) {
		uint64_t dice = seed * 7919;
		struct scenario scenario = {
			.setup =
				{
					.interval_ns = random_between(&dice, 0, 1) *
						       random_between(&dice, 10 * MS, 500 * MS),
					.exact = random_between(&dice, 0, 5) == 0,
					.watch_only = random_between(&dice, 0, 7) == 0,
					.resync_every = random_between(&dice, 1, 2),
					.max_delay_ns = random_between(&dice, 0, 5) ? 0 : 40 * MS,
					.measure_count = 40,
				},
			.count = (int)random_between(&dice, 1, 5),
		};
		const struct outcome *run;

		for (int i = 0; i < scenario.count; i++)
			scenario.models[i] = random_model(&dice);
		for (int64_t i = 0, at_ns = 0; i < 4; i++) {
			scenario.mishaps[i].what = (enum mishap)random_between(
				&dice, NO_MISHAP, i == 3 ? CTRL_C : CTRL_Z);
			scenario.mishaps[i].at_ns = at_ns += random_between(&dice, 0, 8 * SECOND);
			scenario.mishaps[i].length_ns =
				random_between(&dice,
					       scenario.mishaps[i].what == CLOCK_STEP ? -SECOND : 0,
					       SECOND) *
				(random_between(&dice, 0, 1) ? 100 : 1) /
				random_between(&dice, 1, 30);
		}
		run = world_run(&scenario, seed);
		EXPECT(run->barriers, <=, 40);
		finished += run->barriers == 40;
	}
	EXPECT(finished, >, 700);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(an_absolute_schedule_fits_its_own_interval_and_is_held_each_time),
		cmocka_unit_test(an_absolute_schedule_on_a_stretched_grid_wraps_without_doubling),
		cmocka_unit_test(
			a_faster_absolute_schedule_gives_extras_and_never_two_samples_in_one),
		cmocka_unit_test(a_countdown_is_aligned),
		cmocka_unit_test(a_stall_in_the_probe_is_not_taken_for_a_countdown_for_long),
		cmocka_unit_test(a_tool_that_samples_on_sigcont_is_aligned),
		cmocka_unit_test(a_pause_inside_a_sample_does_not_split_it),
		cmocka_unit_test(a_pause_that_grows_splits_one_sample_and_says_so),
		cmocka_unit_test(slow_and_jittery_work_is_aligned_by_its_wake),
		cmocka_unit_test(slow_but_steady_work_is_aligned_by_its_write),
		cmocka_unit_test(a_tool_that_outgrows_the_period_is_never_shown_as_aligned),
		cmocka_unit_test(a_tool_that_speeds_up_is_caught_again),
		cmocka_unit_test(a_poll_that_hangs_delays_nobody_and_rejoins),
		cmocka_unit_test(a_quick_poll_and_a_kick_are_aligned_by_their_writes),
		cmocka_unit_test(every_fifth_barrier_takes_a_slow_tool_or_poll),
		cmocka_unit_test(exact_gates_or_kicks_only_what_does_not_fit),
		cmocka_unit_test(exact_fails_for_what_nothing_can_fit),
		cmocka_unit_test(resync_trades_holds_for_error),
		cmocka_unit_test(a_long_resync_never_lets_a_tool_slip_a_barrier),
		cmocka_unit_test(max_delay_spreads_a_correction_over_several_samples),
		cmocka_unit_test(nothing_breaks_the_books),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
