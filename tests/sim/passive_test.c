/* Sources that are only watched, and finding the collectors that a hold would harm. */
#include "world.h"

/* The first collector is an unknown tool, and the user has not insisted on holding it. */
static struct scenario beside_vmstat(struct model model)
{
	model.setup.is_unknown = true;
	model.setup.passive = &drive_passive.traits;
	return (struct scenario){{.measure_count = 20, .visible_files = COUNTER_STAT},
				 2,
				 .models = {model, known_vmstat}};
}

static void expect_watched(const struct outcome *run, int64_t samples)
{
	EXPECT(run->lock_ns, <, NEVER);
	EXPECT(run->complete, ==, 20);
	EXPECT(run->skews.max, ==, 0);
	EXPECT(run->accounts[0].samples + run->accounts[0].missed + run->accounts[0].holds, ==, 0);
	EXPECT(abs64(run->accounts[0].passive - samples), <=, 2);
}

static void expect_untouched(const struct outcome *run)
{
	EXPECT(run->accounts[0].tool.longest_hold_ns + run->accounts[0].tool.longest_boost_ns, ==,
	       0);
}

TEST(a_passive_source_plays_no_part_in_the_period_or_the_lock)
{
	struct scenario scenario = beside_vmstat(script(2500 * MS));
	const struct outcome *run;

	scenario.models[0].setup.drive = &drive_passive.traits;
	FOR_EACH_SEED (run, &scenario) {
		expect_watched(run, 8);
		expect_untouched(run);
		EXPECT(run->period_ns, ==, 1010 * MS);
	}
	scenario.count = 1;
	FOR_EACH_SEED (run, &scenario) {
		EXPECT(run->measuring_ns, <, 10 * MS);
		EXPECT(run->barriers, ==, 20);
		EXPECT(run->notices, ==, 0);
	}
}

TEST(a_benchmark_or_a_server_is_never_held_or_boosted)
{
	const struct outcome *run;

	for (int variant = 0; variant < 4; variant++) {
		struct scenario scenario = beside_vmstat(script(SECOND));

		scenario.setup.starts_at_once = variant & 1;
		scenario.models[0].busy_percent = variant & 2 ? 30 : 0;
		scenario.models[0].holds_open.listens = !(variant & 2);
		FOR_EACH_SEED (run, &scenario) {
			expect_watched(run, 20);
			expect_untouched(run);
			EXPECT(NOTICED(run->accounts[0].notices, NOTICE_MADE_PASSIVE), ==, true);
		}
	}
}

TEST(an_idle_tool_is_held_and_a_busy_one_if_the_user_insists)
{
	struct scenario scenario = beside_vmstat(script(SECOND));
	const struct outcome *run;

	scenario.setup.starts_at_once = true;
	for (int insists = false; insists <= true; insists++) {
		scenario.models[0].busy_percent = insists ? 30 : 1;
		scenario.models[0].setup.passive = insists ? NULL : &drive_passive.traits;
		FOR_EACH_SEED (run, &scenario) {
			EXPECT(run->accounts[0].samples, ==, 20);
			EXPECT(run->accounts[0].notices, ==, 0);
			EXPECT(run->measuring_ns, <, 3400 * MS);
		}
	}
}

TEST(a_schedule_that_comes_from_elsewhere_is_only_watched)
{
	struct scenario scenario = beside_vmstat((struct model){DEADLINES, .sleep_ns = SECOND});
	const struct outcome *run;

	scenario.models[0].holds_open.awaits_events = true;
	FOR_EACH_SEED (run, &scenario)
		expect_watched(run, 20);
	scenario.models[0].holds_open.has_sleeper = true;
	FOR_EACH_SEED (run, &scenario)
		EXPECT(run->accounts[0].samples, ==, 20);
}

TEST(what_no_gate_fits_is_only_watched_under_exact)
{
	struct scenario scenario = beside_vmstat(script(SECOND));
	const struct outcome *run;

	scenario.setup.exact = true;
	scenario.models[0].sleep_is_hidden = true;
	scenario.models[1].setup.fallback = &drive_gate.traits;
	for (int has_gate = false; has_gate <= true; has_gate++) {
		scenario.models[0].setup.fallback = has_gate ? &drive_gate.traits : NULL;
		FOR_EACH_SEED (run, &scenario) {
			expect_watched(run, 20);
			EXPECT(run->period_ns, ==, SECOND);
		}
	}
}

TEST(a_stretch_of_over_five_percent_is_told)
{
	const struct outcome *run;

	for (int64_t sleep_ns = 940 * MS; sleep_ns <= 970 * MS; sleep_ns += 30 * MS) {
		struct scenario scenario = beside_vmstat(script(sleep_ns));

		FOR_EACH_SEED (run, &scenario)
			EXPECT(NOTICED(run->accounts[0].notices, NOTICE_STRETCHED), ==,
			       sleep_ns < 960 * MS);
	}
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(a_passive_source_plays_no_part_in_the_period_or_the_lock),
		cmocka_unit_test(a_benchmark_or_a_server_is_never_held_or_boosted),
		cmocka_unit_test(an_idle_tool_is_held_and_a_busy_one_if_the_user_insists),
		cmocka_unit_test(a_schedule_that_comes_from_elsewhere_is_only_watched),
		cmocka_unit_test(what_no_gate_fits_is_only_watched_under_exact),
		cmocka_unit_test(a_stretch_of_over_five_percent_is_told),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
