#include <errno.h>
#include <inttypes.h>
#include <string.h>

#include "base/memory.h"
#include "base/number.h"
#include "event/filter.h"
#include "unit/unit.h"

static const char *list_column(void *context, size_t index, struct value *value)
{
	const struct {
		const char *name;
		struct value value;
	} columns[] = {
		{"iostat.vda.%util", value_real(95.5)},
		{"iostat.vdb.%util", value_real(2.5)},
		{"iostat.vdc.%util", {0}},
		{"iostat.dm-0.w/s", value_integer(40)},
		{"vmstat-2.cs", value_integer(1000)},
		{"ipmi.Fan 1", value_integer(4200)},
		{"phase", value_text("build/link")},
		{"wall_ns", value_integer(1700000000000000001)},
		{"notable", value_integer(3)},
	};

	(void)context;
	if (index >= COUNT_OF(columns))
		return NULL;
	*value = columns[index].value;
	return columns[index].name;
}

static struct value get_column(void *context, const char *wanted)
{
	struct value value;
	const char *name;

	for (size_t i = 0; (name = list_column(context, i, &value)); i++)
		if (strcmp(name, wanted) == 0)
			return value;
	return (struct value){0};
}

static struct value evaluate(const char *text)
{
	AUTO_BUFFER struct buffer why = {0};
	struct value value;
	struct expr *expr;

	if (expr_parse(text, &expr, &why) < 0)
		fail_msg("%s: %s", text, why.data);
	value = expr_evaluate(expr, &(struct expr_scope){get_column, list_column, NULL});
	expr_free(expr);
	return value;
}

static void assert_each(const char *const *texts, size_t count, bool truth)
{
	for (size_t i = 0; i < count; i++)
		if (value_is_true(evaluate(texts[i])) != truth)
			fail_msg("%s is %s", texts[i], truth ? "false" : "true");
}

TEST(true_expressions)
{
	static const char *const texts[] = {
		"1 + 2 * 3 == 7",
		"(1 + 2) * 3 == 9 && 7 - 2 - 1 == 4 && 2*3==6",
		"7 / 2 == 3.5 and 7 % 4 == 3 and -2 * -3 == 6",
		"1e3 == 1000 && .5 == 0.5 && 2.5e-1 == 0.25",
		"1.5ms == 1500000 && 2m == 120s && 1d == 24h",
		"false && false || true",
		"not 1 == 2",
		"!!true && 1 != 2 && 2 >= 2 && 2 <= 2",
		"notable == 3",
		"iostat.vda.%util > 90",
		"iostat.vda.%util>90&&iostat.dm-0.w/s==40",
		"iostat.dm-0.w/s/2 == 20 && iostat.dm-0.w/s*2 == 80",
		"vmstat-2.cs / iostat.dm-0.w/s == 25",
		"`ipmi.Fan 1` == 4200 && ipmi.Fan?1 == 4200 && ipmi.Fan* > 4000",
		"iostat.*.%util > 90 && 3 > iostat.vd*.%util && *.cs == 1000",
		"max(iostat.*.%util) == 95.5 && min(iostat.*.%util, 7) == 2.5",
		"sum(iostat.*.%util) == 98 && avg(iostat.*.%util) == 49",
		"count(iostat.*.%util) == 2 && count(none.*) == 0",
		"has(phase) && !has(iostat.vdc.%util) && abs(-3) == 3 && abs(2.5) == 2.5",
		"phase == 'build/link' && phase ~ \"build*\" && phase !~ '[a]*' && phase > 'build'",
		"'it\\'s' == \"it's\" && 'a*' ~ 'a\\*'",
		"phase != 3",
		"wall_ns > 1700000000000000000 && wall_ns - 1700000000000000000 == 1",
		"wall_ns != 1700000000000000000.0",
		"9223372036854775807 + 1 > 9223372036854775807",
		"!(absent > 0)",
	};

	assert_each(texts, COUNT_OF(texts), true);
}

TEST(a_missing_value_is_never_zero)
{
	static const char *const texts[] = {
		"iostat.vdc.%util < 1", "absent == 0",   "absent != 0",
		"absent + 1 > 0",       "absent",        "absent !~ 'x'",
		"1 / 0 != 0",           "1 % 0 == 0",    "sum(none.*) == 0",
		"iostat.*.%util < 1",   "phase + 1 > 0", "1e308 * 10 > 0",
		"abs(phase) >= 0",
	};

	assert_each(texts, COUNT_OF(texts), false);
}

static void assert_refused(const char *text, const char *wanted)
{
	AUTO_BUFFER struct buffer why = {0};
	struct expr *expr;

	assert_int_equal(event_filter_parse(text, &expr, &why), -EINVAL);
	if (!strstr(why.data, wanted))
		fail_msg("%s: no '%s' in: %s", text, wanted, why.data);
}

TEST(an_error_points_at_the_place)
{
	assert_refused("", "expected a name");
	assert_refused("skew_ns > ", "(column 11: skew_ns > <HERE>)");
	assert_refused("type = 'mark'", "write == to compare");
	assert_refused("held & locked", "(column 6: held <HERE>& locked)");
	assert_refused("(held", "expected )");
	assert_refused("held)", "expected an operator");
	assert_refused("name == '\xc3\xa9' 1", "column 13");
	assert_refused("name == \"x", "never closed (column 9");
	assert_refused("1 < due < 3", "don't chain");
	assert_refused("due > 5M", "neither a number nor a duration");
	assert_refused("due > 1.2.3", "not a number");
	assert_refused("due > 1e999", "out of range");
	assert_refused("skew_us > 1ms", "ends in _ns");
	assert_refused("abs(iostat.vda.await) > 2 * 5ms", "ends in _ns");
	assert_refused("a.*.b + 1 > 2", "many values");
	assert_refused("a.* > b.*", "many values");
	assert_refused("sqrt(4)", "the functions are");
	assert_refused("skwe_ns > 1", "did you mean skew_ns?");
	assert_refused("type == barier", "no field 'barier'");
	assert_refused("type == sample", "text goes in quotes");
	assert_refused("type == 'smaple'", "did you mean \"sample\"?");
	assert_refused("locked == 'yes'", "true or false");
	assert_refused("barrier%10 == 0", "put spaces around");
}

static char *repeat(const char *before, size_t times, const char *middle, const char *after)
{
	struct buffer text = {0};

	for (size_t i = 0; i < times; i++)
		buffer_add_text(&text, before);
	buffer_add_text(&text, middle);
	for (size_t i = 0; i < times; i++)
		buffer_add_text(&text, after);
	return buffer_take(&text);
}

TEST(length_and_nesting_have_limits)
{
	static const char *const nestings[][2] = {{"(", ")"}, {"-", ""}, {"!", ""}, {"abs(", ")"}};
	AUTO_FREE char *longest = repeat("1+", EXPR_LENGTH_MAX / 2 - 1, "10", "");
	AUTO_FREE char *too_long = repeat("1+", EXPR_LENGTH_MAX / 2, "1", "");

	assert_int_equal(evaluate(longest).integer, EXPR_LENGTH_MAX / 2 + 9);
	assert_refused(too_long, "at most 4096 bytes");
	for (size_t i = 0; i < COUNT_OF(nestings); i++) {
		AUTO_FREE char *fits =
			repeat(nestings[i][0], EXPR_NESTING_MAX, "1", nestings[i][1]);
		AUTO_FREE char *deep = repeat(nestings[i][0], 1, fits, nestings[i][1]);

		assert_int_equal(evaluate(fits).integer, 1);
		assert_refused(deep, "at most 64 deep");
	}
}

/* Writes a random sum of products with no parentheses to spare, and returns its value. */
static int64_t make_sum(uint64_t *seed, int depth, struct buffer *text)
{
	int64_t sum = 0;

	for (int64_t terms = random_between(seed, 1, 3), sign = 1; terms > 0; terms--) {
		int64_t product = random_between(seed, -9, 9);

		buffer_printf(text, "%" PRId64, product);
		if (depth > 0 && random_between(seed, 0, 1)) {
			buffer_add_text(text, " * (");
			product *= make_sum(seed, depth - 1, text);
			buffer_add_text(text, ")");
		}
		sum += sign * product;
		sign = random_between(seed, 0, 1) ? 1 : -1;
		buffer_add_text(text, terms == 1 ? "" : sign > 0 ? "+" : " - ");
	}
	return sum;
}

TEST(arithmetic_agrees_with_c)
{
	for (uint64_t round = 0; round < 2000; round++) {
		AUTO_BUFFER struct buffer text = {0};
		uint64_t seed = round;
		int64_t expected = make_sum(&seed, 5, &text);

		if (evaluate(text.data).integer != expected)
			fail_msg("seed %" PRIu64 ": %s is not %" PRId64, round, text.data,
				 expected);
	}
}

static bool matches(struct event_view *view, const char *text)
{
	AUTO_BUFFER struct buffer why = {0};
	struct expr *filter;
	bool result;

	if (event_filter_parse(text, &filter, &why) < 0)
		fail_msg("%s: %s", text, why.data);
	result = event_filter_matches(filter, view);
	expr_free(filter);
	return result;
}

TEST(filters_see_an_events_fields)
{
	const char *fields = "{\"jobs\":8,\"a.b\":1.5,\"who\":\"me\",\"deep\":{\"er\":true}}";
	struct event declared = {.type = EVENT_COLLECTOR, .collector = 3, .text = "vmstat"};
	struct event sample = {.type = EVENT_SAMPLE, .collector = 3};
	struct event barrier = {.type = EVENT_BARRIER, .collector = NO_COLLECTOR};
	struct event mark = {.type = EVENT_MARK, .collector = NO_COLLECTOR, .text = "build"};
	struct event_view *view = event_view_new();

	event_view_show(view, &declared);
	sample.sample = (struct event_sample){.barrier = 7, .error_ns = -1, .measured = 1};
	event_view_show(view, &sample);
	assert_true(matches(view, "type == 'sample' && collector ~ 'vm*' && role == 'barrier'"));
	assert_true(matches(view, "measured && error_ns == -1 && abs(error_ns) < 1ms"));
	assert_false(matches(view, "skew_ns >= 0 || name == ''"));
	barrier.barrier.skew_ns = NO_DURATION;
	event_view_show(view, &barrier);
	assert_false(matches(view, "skew_ns < 1ms || has(collector) || locked"));
	mark.data = fields;
	mark.size = strlen(fields);
	event_view_show(view, &mark);
	assert_true(matches(view, "name == 'build' && edge == 'begin' && fields.jobs == 8"));
	assert_true(matches(view, "fields.a.b == 1.5 && fields.who == 'me' && fields.deep.er"));
	assert_false(matches(view, "has(fields.none) || has(about.host)"));
	event_view_free(view);
}

TEST(an_events_text_stays_text)
{
	struct event output = {
		.type = EVENT_OUTPUT, .collector = 0, .data = "a\"\n\033[2J\xff\0b", .size = 10};
	struct event_view *view = event_view_new();
	AUTO_BUFFER struct buffer line = {0};
	json_auto_t *json = NULL;

	event_view_show(view, &output);
	event_view_print(view, &line);
	assert_string_equal(line.data, "1970-01-01T00:00:00.000000Z output stream=samples "
				       "bytes=\"a\\\"\\n\\x1b[2J\\xff\\x00b\"");
	json = event_view_json(view);
	assert_int_equal(json_string_length(json_object_get(json, "bytes")), 12);
	event_view_free(view);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(true_expressions),
		cmocka_unit_test(a_missing_value_is_never_zero),
		cmocka_unit_test(an_error_points_at_the_place),
		cmocka_unit_test(length_and_nesting_have_limits),
		cmocka_unit_test(arithmetic_agrees_with_c),
		cmocka_unit_test(filters_see_an_events_fields),
		cmocka_unit_test(an_events_text_stays_text),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
