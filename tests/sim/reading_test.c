/* Aligning what tools read: the shared reading, reads that are seen, and starting at once. */
#include "world.h"

/* As with the fsnotify tracepoint. */
static struct sync_setup with_spot_checks(int64_t barriers)
{
	return (struct sync_setup){
		.measure_count = barriers, .visible_files = COUNTER_STAT, .has_spot_checks = true};
}

static struct scenario four_tools(int64_t barriers)
{
	return (struct scenario){with_spot_checks(barriers), 4,
				 .models = {known_vmstat, known_iostat, known_mpstat, known_perf}};
}

static void expect_no_loss(const struct outcome *run, int count)
{
	EXPECT(run->lock_ns, <, NEVER);
	EXPECT(run->complete, ==, run->barriers);
	for (const struct account *each = run->accounts; each < run->accounts + count; each++)
		EXPECT(each->extra + each->stale + each->damaged + each->doubled +
			       each->tool.spoiled,
		       ==, 0);
}

TEST(three_tools_share_a_reading_and_perf_meets_it)
{
	struct scenario scenario = four_tools(60);
	const struct outcome *run;

	FOR_EACH_SEED (run, &scenario) {
		expect_no_loss(run, 4);
		EXPECT(run->period_ns, ==, 1010 * MS);
		EXPECT(run->lock_ns, <, 5300 * MS);
		EXPECT(run->skews.max, <, 10 * US);
		EXPECT(run->accounts[0].worst_ns, <, 50 * US);
		EXPECT(run->accounts[1].reading.basis, ==, BASIS_SHARED);
		EXPECT(run->accounts[1].reading.copy_runnable, ==, 1);
		EXPECT(run->accounts[3].reading.basis, ==, BASIS_READ);
		EXPECT(run->spot_checked_ns, <, 60 * run->period_ns / 200);
	}
}

TEST(sixty_four_tools_on_two_cpus_have_one_reading)
{
	struct scenario scenario = {with_spot_checks(20), .count = 64};
	const struct outcome *run;

	for (int i = 0; i < scenario.count; i++)
		scenario.models[i] = known_vmstat;
	FOR_EACH_SEED (run, &scenario) {
		expect_no_loss(run, scenario.count);
		EXPECT(run->skews.max, ==, 0);
		EXPECT(run->accounts[63].reading.copy_runnable, ==, 0);
	}
}

TEST(tools_that_scan_every_process_keep_the_shared_instant)
{
	struct scenario scenario = {with_spot_checks(60), 6,
				    .models = {known_vmstat, known_pidstat, known_top, known_atop,
					       known_perf, known_mpstat}};
	const struct outcome *run;

	FOR_EACH_SEED (run, &scenario) {
		expect_no_loss(run, 6);
		EXPECT(run->period_ns, ==, 1010 * MS);
		EXPECT(run->skews.max, <, 50 * US);
		for (int i = 0; i < 6; i++)
			EXPECT(run->accounts[i].latest_write_ns, <, 30 * MS);
		EXPECT(run->accounts[3].reading.span_ns, >, 19 * MS);
		EXPECT(run->accounts[3].reading.live_ns, >, 9 * MS);
		EXPECT(run->accounts[2].reading.live_runnable, ==, NO_COUNT);
	}
}

TEST(with_no_sharing_the_first_reads_are_aligned)
{
	struct scenario scenario = four_tools(60);
	const struct outcome *run;

	for (int i = 0; i < 3; i++)
		scenario.models[i] = unshared(scenario.models[i]);
	FOR_EACH_SEED (run, &scenario) {
		expect_no_loss(run, 4);
		EXPECT(histogram_percentile(&run->skews, 50), <, 200 * US);
		EXPECT(run->accounts[1].align, ==, ALIGN_READ);
		EXPECT(run->accounts[1].reading.span_ns, >=, 700 * US);
		EXPECT(run->accounts[0].reading.live_runnable, ==, NO_COUNT);
	}
}

TEST(every_kind_of_timer_is_aligned_by_its_read)
{
	const struct outcome *run;

	for (enum kind kind = SLEEPS; kind <= KICKED; kind++) {
		struct scenario scenario = {
			with_spot_checks(40), 1,
			.models = {{kind, kind == DEADLINES ? SECOND : 900 * MS,
				    .prelude_ns = {2 * MS, 2050 * US},
				    .work_ns = {5 * MS, 5500 * US}, .writes = 3}}};

		scenario.setup.interval_ns = SECOND;
		FOR_EACH_SEED (run, &scenario) {
			EXPECT(run->complete, ==, 40);
			EXPECT(run->accounts[0].align, ==, ALIGN_READ);
			EXPECT(run->accounts[0].reading.live_runnable, ==, 0);
			if (!NOTICED(run->accounts[0].notices, NOTICE_OWN_SCHEDULE))
				EXPECT(run->accounts[0].worst_ns, <, 150 * US);
		}
	}
}

TEST(an_uneven_start_of_the_reading_is_shown_and_does_not_block_the_lock)
{
	struct scenario scenario = {
		with_spot_checks(40), 1,
		.models = {{POLLED, .prelude_ns = {20 * MS, 30 * MS}, .work_ns = {MS, MS}}}};
	const struct outcome *run;

	FOR_EACH_SEED (run, &scenario) {
		expect_no_loss(run, 1);
		EXPECT(NOTICED(run->accounts[0].notices, NOTICE_UNEVEN_READING), ==, true);
		EXPECT(run->accounts[0].worst_ns, >, 2 * MS);
		EXPECT(run->accounts[0].misjudged_ns, ==, 0);
	}
}

TEST(a_tool_whose_reads_go_unseen_for_a_while_stays_aligned_by_them)
{
	struct scenario scenario = {
		{.measure_count = 80, .visible_files = COUNTERS_ALL, .interval_ns = SECOND},
		1,
		.models = {{SLEEPS, 900 * MS, .prelude_ns = {50 * US, 60 * US},
			    .work_ns = {5 * MS, 5100 * US}}},
		.unseen_in_eight = 4};
	const struct outcome *run;

	FOR_EACH_SEED (run, &scenario) {
		expect_no_loss(run, 1);
		EXPECT(run->accounts[0].estimated, ==, 40);
		EXPECT(run->accounts[0].worst_ns, <, 150 * US);
		EXPECT(run->accounts[0].misjudged_ns, <, 200 * US);
	}
}

TEST(between_spot_checks_an_instant_is_estimated)
{
	struct scenario scenario = {with_spot_checks(400), 1, .models = {known_perf}};
	const struct outcome *run;

	scenario.setup.interval_ns = 50 * MS;
	scenario.models[0].sleep_ns = scenario.models[0].setup.nominal_ns = 46 * MS;
	FOR_EACH_SEED (run, &scenario) {
		expect_no_loss(run, 1);
		EXPECT(run->accounts[0].estimated, >, 350);
		EXPECT(run->accounts[0].estimated, <, 390);
		EXPECT(run->accounts[0].misjudged_ns, <, 45 * US);
		EXPECT(run->spot_checked_ns, <, 400 * run->period_ns / 200);
	}
}

TEST(spot_checks_that_came_late_are_tried_again_ever_less_often)
{
	struct scenario scenario = {with_spot_checks(400), 1, .models = {known_perf},
				    .late_spot_checks = 8};
	const struct outcome *run;

	FOR_EACH_SEED (run, &scenario) {
		expect_no_loss(run, 1);
		EXPECT(run->accounts[0].reading.basis, ==, BASIS_READ);
	}
	scenario.late_spot_checks = INT32_MAX;
	FOR_EACH_SEED (run, &scenario) {
		EXPECT(run->accounts[0].reading.basis, ==, BASIS_WRITE);
		EXPECT(run->spot_checked_ns, <, 20 * run->period_ns / 2);
	}
}

TEST(with_no_sight_of_reads_it_is_the_shared_reading_or_the_release)
{
	struct scenario scenario = {
		{.measure_count = 20}, 3, .models = {known_vmstat, known_perf, script(900 * MS)}};
	const struct outcome *run;

	FOR_EACH_SEED (run, &scenario) {
		expect_no_loss(run, 3);
		EXPECT(run->accounts[0].reading.basis, ==, BASIS_SHARED);
		EXPECT(run->accounts[1].reading.basis, ==, BASIS_RELEASE);
		EXPECT(run->accounts[2].reading.basis, ==, BASIS_WRITE);
	}
}

TEST(a_workload_waits_two_periods_for_known_tools)
{
	struct scenario scenario = four_tools(1);
	const struct outcome *run;

	scenario.setup.starts_at_once = true;
	FOR_EACH_SEED (run, &scenario) {
		expect_no_loss(run, 4);
		EXPECT(run->measuring_ns, <, 2250 * MS);
		EXPECT(run->skews.max, <, 50 * US);
	}
}

TEST(a_workload_waits_under_four_periods_for_a_steady_unknown_tool)
{
	struct scenario scenario = four_tools(30);
	const struct outcome *run;

	scenario.setup.starts_at_once = true;
	scenario.models[2] = script(SECOND);
	for (enum kind kind = SLEEPS; kind <= COUNTS_DOWN; kind += COUNTS_DOWN) {
		scenario.models[2].kind = kind;
		FOR_EACH_SEED (run, &scenario) {
			expect_no_loss(run, 4);
			EXPECT(run->measuring_ns, <, 3400 * MS);
			EXPECT(run->accounts[2].timer, ==,
			       kind == SLEEPS ? TIMER_RESTARTING : TIMER_COUNTDOWN);
			EXPECT(run->accounts[2].worst_ns, <, 700 * US);
		}
	}
}

TEST(a_schedule_is_not_taken_for_a_sleep)
{
	struct scenario scenario = {with_spot_checks(30), 1, .models = {script(SECOND)}};
	const struct outcome *run;

	scenario.setup.starts_at_once = true;
	scenario.models[0].kind = DEADLINES;
	FOR_EACH_SEED (run, &scenario) {
		EXPECT(run->accounts[0].timer, ==, TIMER_ABSOLUTE);
		EXPECT(run->period_ns, ==, SECOND);
	}
}

TEST(a_tool_that_is_not_what_its_name_says_is_learned_after_all)
{
	const int64_t sleeps_ns[] = {200 * MS, 700 * MS, 1400 * MS};
	struct scenario scenario = {with_spot_checks(20), 1, .models = {unshared(known_vmstat)}};
	const struct outcome *run;

	scenario.models[0].prelude_ns[1] = 0;
	scenario.models[0].banner = true;
	for (size_t i = 0; i < COUNT_OF(sleeps_ns); i++) {
		scenario.models[0].sleep_ns = sleeps_ns[i];
		FOR_EACH_SEED (run, &scenario) {
			EXPECT(run->complete, ==, 20);
			EXPECT(run->accounts[0].align, ==, ALIGN_WRITE);
			EXPECT(run->accounts[0].worst_ns, <, 100 * US);
		}
	}
}

TEST(a_known_tool_whose_work_is_long_still_stretches_the_period)
{
	struct scenario scenario = four_tools(20);
	const struct outcome *run;

	scenario.setup.starts_at_once = true;
	scenario.models[3].work_ns[0] = scenario.models[3].work_ns[1] = 40 * MS;
	FOR_EACH_SEED (run, &scenario) {
		expect_no_loss(run, 4);
		EXPECT(run->period_ns, ==, 1050 * MS);
	}
}

/* The simulator itself checks that no row comes from old copies. */
TEST(samples_of_old_copies_give_no_rows)
{
	struct scenario scenario = four_tools(40);
	const struct outcome *run;

	scenario.models[2] = known_top;
	for (enum mishap what = STALL; what <= SUSPENSION; what++) {
		scenario.mishaps[0].what = what;
		scenario.mishaps[0].at_ns = 15 * SECOND;
		scenario.mishaps[0].length_ns = 3500 * MS;
		FOR_EACH_SEED (run, &scenario) {
			EXPECT(run->accounts[0].stale, >=, what == SUSPENSION ? 3 : 0);
			EXPECT(run->complete, >=, 34);
			EXPECT(run->locked_streak, >, 18);
		}
	}
}

static struct model random_tool(uint64_t *seed)
{
	const struct model tools[] = {known_vmstat,  known_iostat, known_perf,
				      known_pidstat, known_top,    script(SECOND)};
	struct model model = tools[random_between(seed, 0, COUNT_OF(tools) - 1)];

	if (random_between(seed, 0, 3) == 0)
		model = unshared(model);
	if (model.kind == ALARMS && random_between(seed, 0, 2) == 0)
		model.kind = random_between(seed, 0, 1) ? KICKED : POLLED;
	model.late_one_in = (int)random_between(seed, 0, 30);
	model.late_ns = random_between(seed, 0, 1500 * MS);
	model.dies_ns = random_between(seed, 0, 2) ? 0 : random_between(seed, 1, 20 * SECOND);
	model.setup.restarts = true;
	model.setup.fallback = &drive_gate.traits;
	model.setup.every = random_between(seed, 0, 5) ? 1 : 2;
	return model;
}

TEST(no_mishap_lets_an_old_copy_into_a_row)
{
	const enum mishap mishaps[] = {CLOCK_STEP, MACHINE_PAUSE, STALL, SUSPENSION};
	int64_t complete = 0;

	for (uint64_t seed = 1; seed <= 400; seed++) {
		uint64_t dice = seed * 7919;
		struct scenario scenario = {with_spot_checks(30),
					    .count = (int)random_between(&dice, 1, 5)};

		scenario.setup.exact = random_between(&dice, 0, 3) == 0;
		scenario.setup.starts_at_once = random_between(&dice, 0, 1);
		for (int i = 0; i < scenario.count; i++)
			scenario.models[i] = random_tool(&dice);
		for (int64_t i = 0, at_ns = 0; i < 4; i++) {
			scenario.mishaps[i].what = mishaps[random_between(&dice, 0, 3)];
			scenario.mishaps[i].at_ns = at_ns += random_between(&dice, 0, 10 * SECOND);
			scenario.mishaps[i].length_ns = random_between(&dice, 0, 3 * SECOND);
		}
		complete += world_run(&scenario, seed)->complete;
	}
	EXPECT(complete, >, 400 * 15);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(three_tools_share_a_reading_and_perf_meets_it),
		cmocka_unit_test(sixty_four_tools_on_two_cpus_have_one_reading),
		cmocka_unit_test(tools_that_scan_every_process_keep_the_shared_instant),
		cmocka_unit_test(with_no_sharing_the_first_reads_are_aligned),
		cmocka_unit_test(every_kind_of_timer_is_aligned_by_its_read),
		cmocka_unit_test(
			an_uneven_start_of_the_reading_is_shown_and_does_not_block_the_lock),
		cmocka_unit_test(a_tool_whose_reads_go_unseen_for_a_while_stays_aligned_by_them),
		cmocka_unit_test(between_spot_checks_an_instant_is_estimated),
		cmocka_unit_test(spot_checks_that_came_late_are_tried_again_ever_less_often),
		cmocka_unit_test(with_no_sight_of_reads_it_is_the_shared_reading_or_the_release),
		cmocka_unit_test(a_workload_waits_two_periods_for_known_tools),
		cmocka_unit_test(a_workload_waits_under_four_periods_for_a_steady_unknown_tool),
		cmocka_unit_test(a_schedule_is_not_taken_for_a_sleep),
		cmocka_unit_test(a_tool_that_is_not_what_its_name_says_is_learned_after_all),
		cmocka_unit_test(a_known_tool_whose_work_is_long_still_stretches_the_period),
		cmocka_unit_test(samples_of_old_copies_give_no_rows),
		cmocka_unit_test(no_mishap_lets_an_old_copy_into_a_row),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
