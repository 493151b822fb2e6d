#include "run/trials/plan.h"

#include "base/number.h"
#include "run/trials/sweep.h"
#include "unit/unit.h"

#define ROUNDS 36000

/* A number from 0 to 5 for each order of three. */
static size_t order_in(const struct trials *trials, int64_t round)
{
	size_t order[3];

	trial_plan_shuffle(trials, round, order);
	assert_int_equal(1 << order[0] | 1 << order[1] | 1 << order[2], 7);
	return 2 * order[0] + (order[1] > order[2]);
}

TEST(every_order_is_as_likely_after_any_other)
{
	struct planned_case cases[] = {{.name = "a"}, {.name = "b"}, {.name = "c"}};
	struct trials trials = {.seed = 7, .cases = {cases, 3, 3}};
	int counts[6][6] = {0};

	for (int64_t round = 1; round <= ROUNDS; round++)
		counts[order_in(&trials, round)][order_in(&trials, round + 1)]++;
	for (size_t i = 0; i < 36; i++)
		assert_in_range(counts[i / 6][i % 6], 870, 1130);
}

TEST(the_order_does_not_depend_on_that_of_the_command_line)
{
	struct planned_case cases[] = {{.name = "on"}, {.name = "off"}, {.name = "on"}};
	struct trials one = {.cases = {cases, 2, 2}}, other = {.cases = {cases + 1, 2, 2}};
	size_t first[2], second[2], on_leads = 0;

	for (; one.seed < 1000; other.seed = ++one.seed) {
		trial_plan_shuffle(&one, 1, first);
		trial_plan_shuffle(&other, 1, second);
		assert_string_equal(one.cases.at[first[0]].name, other.cases.at[second[0]].name);
		on_leads += first[0] == 0;
	}
	assert_in_range(on_leads, 440, 560);
}

static void assert_shell_prints(const char *line, const char *value)
{
	AUTO_FREE char *wanted = xasprintf("<%s><a %s b><c %s d><{v}><>", value, value, value);
	FILE *shell = popen(line, "r"); // NOLINT(cert-env33-c): the shell is the witness
	char got[256] = "";

	assert_non_null(fgets(got, sizeof(got), shell));
	pclose(shell);
	assert_string_equal(got, wanted);
}

TEST(a_value_reaches_the_command_as_text_inside_any_quotes)
{
	static const char letters[] = "ab '\"\\$`;|&<>()*?#~{}=,!";
	struct trials trials = {0};
	uint64_t seed = 29;

	for (int i = 0; i < 100; i++) {
		AUTO_BUFFER struct buffer option = {0};
		char value[7] = "";

		buffer_add_text(&option, "v=");
		for (size_t j = 0; j + 1 < sizeof(value); j++) {
			value[j] = letters[random_next(&seed) % (sizeof(letters) - 1)];
			buffer_printf(&option, "%s%c", value[j] == ',' ? "\\" : "", value[j]);
		}
		trials = (struct trials){.param_options = {&option.data, 1, 0}};
		trial_plan_add_case(
			&trials,
			"a=unset v; printf '<%s>' {v} 'a {v} b' \"c {v} d\" \\{v} \"${v}\"");
		assert_int_equal(sweep_expand(&trials), 0);
		assert_int_equal(trials.cases.count, 1);
		assert_shell_prints(trials.cases.at[0].command, value);
		trial_plan_free_cases(&trials.cases);
		strings_free(&trials.secrets);
	}
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(every_order_is_as_likely_after_any_other),
		cmocka_unit_test(the_order_does_not_depend_on_that_of_the_command_line),
		cmocka_unit_test(a_value_reaches_the_command_as_text_inside_any_quotes),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
