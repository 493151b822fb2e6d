/* Comparisons of made-up runs. verdict_test.c has the statistics. */
#include "analysis/compare/comparison.h"

#include "quantity/quantity.h"
#include "unit/analysis/play.h"
#include "view/json/comparison_json.h"
#include "view/text/comparison_text.h"

/* A run of `rows` periods, in which the column `x` is `level`. */
static void add_trial(struct play *play, const char *setup, int rows, int level, int status)
{
	play_next_run(play, "host", setup);
	fake_run_collector(&play->fake, 0, "c", "counter", DRIVE_POLL, NULL);
	play_workload(play, 0, EDGE_BEGIN, 0);
	fake_run_mark(&play->fake, 0, EDGE_BEGIN, "a|b");
	play_row(play, "x=%d same=1\n", level);
	fake_run_mark(&play->fake, 0, EDGE_END, "a|b");
	for (int i = 1; i < rows; i++)
		play_row(play, "x=%d same=1\n", 50);
	play_workload(play, 0, EDGE_END, status);
}

static json_t *compare(struct play *play, bool keeps_apart, struct buffer *markdown)
{
	struct dataset *dataset = &play->analysis.dataset;
	struct comparisons comparisons;
	struct counted_cases cases;

	play_analyse(play, keeps_apart);
	cases = cases_count(dataset);
	comparisons = comparisons_make(dataset, &cases, &play->analysis.criteria);
	comparisons_print(&comparisons, true, markdown);
	return comparison_json(comparisons.at, &comparisons.rankings);
}

#define assert_has(buffer, part) assert_non_null(strstr((buffer).data, part))

static void a_failed_trial_is_listed_and_never_averaged_in(void **state)
{
	struct play *play = *state;
	AUTO_BUFFER struct buffer markdown = {0};
	json_auto_t *json = NULL;
	const json_t *goal, *leader;

	play_next_case(play, "old");
	for (int i = 0; i < 4; i++)
		add_trial(play, "{\"governor\": \"powersave\", \"cpu\": \"x\"}", 20 + i % 2, 10 + i,
			  0);
	play_next_case(play, "new/");
	for (int i = 0; i < 4; i++)
		add_trial(play, "{\"governor\": \"performance\", \"cpu\": \"x\"}", 10 + i % 2,
			  90 + i, 0);
	add_trial(play, "{\"cpu\": \"y\"}", 1, 0, 2);
	json = compare(play, true, &markdown);
	goal = json_object_get(json, "goal");
	assert_about(member_number(goal, "change"), sqrt(10.0 * 11 / (20 * 21)) - 1);
	assert_string_equal(member_text(goal, "verdict"), "better");
	leader = json_array_get(json_object_get(json, "columns"), 0);
	assert_string_equal(member_text(leader, "phase"), "a|b");
	assert_near(member_number(leader, "difference"), 80, 0.1);
	assert_string_equal(
		member_text(play_find(json_object_get(json, "columns"), "column", "c.same"),
			    "verdict"),
		"unclear");
	assert_int_equal(json_array_size(json_object_get(json, "setup")), 1);
	assert_has(
		markdown,
		"**new is better than old: wall_s is 48.8% lower. This leaves out 1 of 9 runs.**");
	assert_has(markdown, "is left out, since its workload failed, with status 2.");
	assert_has(markdown, "| c.x in a\\|b | 11.4 | 91.5 |");
	assert_has(markdown, "| governor | powersave | performance |");
}

static void one_run_of_each_decides_nothing(void **state)
{
	struct play *play = *state;
	AUTO_BUFFER struct buffer markdown = {0};
	json_auto_t *json = NULL;

	add_trial(play, NULL, 20, 1, 0);
	add_trial(play, NULL, 5, 1, 0);
	json = compare(play, true, &markdown);
	assert_string_equal(member_text(json_object_get(json, "goal"), "verdict"), "unclear");
	assert_true(json_is_null(json_object_get(json_object_get(json, "goal"), "low")));
	assert_has(markdown, "Too few runs");
	assert_has(markdown, "Use lockstep trials");
}

static void noise_asks_for_a_fresh_experiment(void **state)
{
	static const int rows[] = {10, 14, 12, 12, 16, 14};
	struct play *play = *state;
	AUTO_BUFFER struct buffer markdown = {0};

	for (size_t i = 0; i < COUNT_OF(rows); i++) {
		if (i % 3 == 0)
			play_next_case(play, i == 0 ? "old" : "new");
		add_trial(play, NULL, rows[i], 1, 0);
	}
	json_decref(compare(play, true, &markdown));
	assert_has(markdown, "No clear difference");
	assert_has(markdown, "a change of 17.0% in wall_s, run a fresh experiment with --repeat");
}

static void a_cluster_s_hosts_are_one_trial(void **state)
{
	struct play *play = *state;
	AUTO_BUFFER struct buffer markdown = {0};
	json_auto_t *json = NULL;
	const json_t *goal;

	for (int i = 0; i < 8; i++) {
		if (i % 4 == 0)
			play_next_case(play, i == 0 ? "old" : "new");
		play_next_run(play, (char[]){(char)('a' + i), '\0'}, NULL);
		fake_run_collector(&play->fake, 0, "c", "counter", DRIVE_POLL, NULL);
		play_row(play, "load=%d speed=%dMB/s\n", i, i < 4 ? 100 : 105);
	}
	play->analysis.options.goals = (struct strings){(char *[]){"max:c.speed"}, 1, 0};
	json = compare(play, false, &markdown);
	goal = json_object_get(json, "goal");
	assert_about(member_number(goal, "base"), 400);
	assert_about(member_number(goal, "other"), 420);
	assert_true(json_is_null(json_object_get(goal, "low")));
	assert_has(markdown, "Too few runs");
}

static void the_doubts_of_every_run_are_shown(void **state)
{
	struct play *play = *state;
	AUTO_BUFFER struct buffer markdown = {0};
	json_auto_t *json = NULL;

	add_trial(play, NULL, 5, 1, 0);
	add_trial(play, NULL, 5, 1, 0);
	play_row(play, NULL);
	json = compare(play, true, &markdown);
	assert_int_equal(json_array_size(json_object_get(json, "doubts")), 1);
	assert_has(markdown, "/2: c missed 1 of 6 rows");
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		PLAYED(a_failed_trial_is_listed_and_never_averaged_in),
		PLAYED(one_run_of_each_decides_nothing),
		PLAYED(noise_asks_for_a_fresh_experiment),
		PLAYED(a_cluster_s_hosts_are_one_trial),
		PLAYED(the_doubts_of_every_run_are_shown),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
