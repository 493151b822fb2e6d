/* Rules, and the built-in model, on made-up streams. */
#include <errno.h>
#include <string.h>

#include "base/clock.h"
#include "base/memory.h"
#include "base/number.h"
#include "read/state/history.h"
#include "read/state/model.h"
#include "read/state/path.h"
#include "unit/fake_run.h"
#include "unit/unit.h"

struct stage {
	struct fake_run fake;
	struct rules rules;
	struct history *history;
	struct model *model;
	struct buffer text;
};

static void feed(void *context, const struct event *event)
{
	model_feed(((struct stage *)context)->model, event);
}

/* `file` is under the repository's top, where the tests run. */
static void begin(struct stage *stage, const char *rules, const char *file)
{
	AUTO_STRINGS struct strings files = {0};

	*stage = (struct stage){.fake = {feed, stage, .period_ns = SECOND}};
	if (file)
		strings_add(&files, file);
	assert_int_equal(rules_load(&stage->rules, &files), 0);
	if (rules_parse(&stage->rules, "own", rules, &stage->text) < 0)
		fail_msg("%s", stage->text.data);
	stage->history = history_new(block_store_new(-1));
	stage->model = model_new(&stage->rules, history_attributes(stage->history), NULL, NULL);
	fake_run_begin(&stage->fake, "host");
	fake_run_collector(&stage->fake, 0, "t", "tool", DRIVE_HOLD, NULL);
}

static void end(struct stage *stage)
{
	model_free(stage->model);
	history_free(stage->history);
	rules_free(&stage->rules);
	buffer_free(&stage->text);
}

#define AUTO_STAGE __attribute__((cleanup(end)))

/* The value at a time since the first row, as text; "-" if there is none. */
static const char *at(struct stage *stage, int64_t elapsed_ns, const char *path)
{
	struct attributes *attributes = history_attributes_at(
		stage->history,
		(struct when){false, model_context(stage->model)->grid.origin_ns + elapsed_ns});

	buffer_resize(&stage->text, 0);
	value_add_text(&stage->text, attributes_find(attributes, path)
					     ? attributes_get(attributes, path)
					     : value_text("-"));
	attributes_free(attributes);
	return buffer_text(&stage->text);
}

static const char *now(struct stage *stage, const char *path)
{
	model_finish(stage->model);
	return at(stage, 1000000 * SECOND, path);
}

static void mark(struct stage *stage, enum edge edge, const char *name, const char *fields)
{
	stage->fake.now_ns += MS;
	fake_run_event(&stage->fake, (struct event){.type = EVENT_MARK,
						    .collector = NO_COLLECTOR,
						    .text = name,
						    .data = fields,
						    .mark.edge = edge});
}

/* The barrier closes 30 ms after its instant. */
static void row(struct stage *stage, const char *text)
{
	if (text)
		fake_run_sample(&stage->fake, 0, 200 * US, text);
	else
		fake_run_miss(&stage->fake, 0, MISS_SILENT);
	stage->fake.now_ns += 30 * MS;
	fake_run_barrier(&stage->fake, text ? 0 : NO_DURATION);
}

TEST(a_row_holds_from_its_barrier_and_a_missing_value_is_not_the_last_one)
{
	AUTO_STAGE struct stage stage;

	begin(&stage, "", NULL);
	row(&stage, "w/s=1 gone=5\n");
	row(&stage, "w/s=2\n");
	row(&stage, NULL);
	row(&stage, "w/s=4\n");
	assert_string_equal(at(&stage, -1, "metrics/t/w%2Fs"), "-");
	assert_string_equal(at(&stage, 0, "metrics/t/w%2Fs"), "1");
	assert_string_equal(at(&stage, 0, "collectors/t/error_ns"), "200000");
	assert_string_equal(at(&stage, SECOND - 1, "metrics/t/gone"), "5");
	assert_string_equal(at(&stage, SECOND, "metrics/t/gone"), "-");
	assert_string_equal(at(&stage, SECOND, "metrics/t/w%2Fs"), "2");
	assert_string_equal(at(&stage, 2 * SECOND, "metrics/t/w%2Fs"), "-");
	assert_string_equal(at(&stage, 2 * SECOND, "sync/skew_ns"), "-");
	assert_string_equal(at(&stage, 2 * SECOND, "collectors/t/error_ns"), "-");
	assert_string_equal(at(&stage, 2 * SECOND, "collectors/t/missing"), "silent");
	assert_string_equal(now(&stage, "collectors/t/missing"), "-");
	assert_string_equal(now(&stage, "sync/complete_barriers"), "3");
}

TEST(a_mark_between_a_barrier_and_its_close_comes_after_the_row)
{
	AUTO_STAGE struct stage stage;

	begin(&stage, "on row\n set seen = `/marks/open`\non mark\n set then = `/metrics/t/a`",
	      NULL);
	row(&stage, "a=1\n");
	fake_run_sample(&stage.fake, 0, 0, "a=2\n");
	mark(&stage, EDGE_BEGIN, "late", "{}");
	assert_true(model_now(stage.model).time_ns <
		    model_context(stage.model)->grid.origin_ns + SECOND);
	fake_run_barrier(&stage.fake, 0);
	assert_string_equal(at(&stage, SECOND + MS, "then"), "2");
	assert_string_equal(now(&stage, "seen"), "-");
}

TEST(sampling_ends_at_the_last_write_and_not_at_the_sample_s_event)
{
	AUTO_STAGE struct stage stage;
	struct event sample;

	begin(&stage, "", NULL);
	row(&stage, "a=1\n");
	stage.fake.now_ns += 900 * MS;
	fake_run_event(&stage.fake, (struct event){.type = EVENT_HOLD});
	stage.fake.now_ns += 60 * MS;
	fake_run_event(&stage.fake, (struct event){.type = EVENT_RELEASE});
	sample = fake_run_sample_event(&stage.fake, 0, 0, 0);
	sample.sample.length_ns = 300 * US;
	fake_run_event(&stage.fake, (struct event){.type = EVENT_WRITE});
	stage.fake.now_ns += 30 * MS;
	fake_run_event(&stage.fake, sample);
	fake_run_barrier(&stage.fake, 0);
	assert_string_equal(at(&stage, 950 * MS, "collectors/t/activity"), "held");
	assert_string_equal(at(&stage, 999 * MS, "collectors/t/activity"), "running");
	assert_string_equal(at(&stage, SECOND + 300 * US, "collectors/t/activity"), "sampling");
	assert_string_equal(at(&stage, SECOND + 302 * US, "collectors/t/activity"), "running");
}

TEST(a_duration_counts_on_through_a_step_of_the_wall_clock)
{
	AUTO_STAGE struct stage stage;
	struct fake_run *fake = &stage.fake;

	begin(&stage, "", NULL);
	row(&stage, "a=1\n");
	fake->wall_offset_ns -= 100 * SECOND;
	fake->barrier -= 100;
	fake_run_event(fake, (struct event){.type = EVENT_CLOCK,
					    .collector = NO_COLLECTOR,
					    .clock = {fake->wall_offset_ns, -100 * SECOND,
						      ++fake->epoch}});
	row(&stage, "a=2\n");
	assert_string_equal(at(&stage, SECOND - 1, "metrics/t/a"), "1");
	assert_string_equal(at(&stage, SECOND, "metrics/t/a"), "2");
}

TEST(spans_that_overlap_close_by_name)
{
	AUTO_STAGE struct stage stage;

	begin(&stage, "on mark if name == 'drop'\n pop marks/open", NULL);
	mark(&stage, EDGE_BEGIN, "a", "{}");
	mark(&stage, EDGE_BEGIN, "b/c", "{}");
	mark(&stage, EDGE_BEGIN, "a", "{}");
	mark(&stage, EDGE_BEGIN, "d", "{}");
	mark(&stage, EDGE_END, "b", "{}");
	assert_string_equal(now(&stage, "marks/open"), "a/b%2Fc/a/d");
	mark(&stage, EDGE_END, "a", "{}");
	assert_string_equal(now(&stage, "marks/open"), "a/b%2Fc/d");
	mark(&stage, EDGE_INSTANT, "drop", "{}");
	mark(&stage, EDGE_END, "a", "{}");
	assert_string_equal(now(&stage, "marks/open"), "b%2Fc");
	mark(&stage, EDGE_END, "b/c", "{}");
	assert_string_equal(now(&stage, "marks/open"), "-");
}

TEST(the_example_of_jobs_follows_two_workers)
{
	AUTO_STAGE struct stage stage;

	begin(&stage, "", "docs/rules/jobs.rules");
	for (int i = 0; i < 3; i++)
		mark(&stage, EDGE_INSTANT, "queued", "{}");
	mark(&stage, EDGE_BEGIN, "job", "{\"worker\":\"w1\",\"job\":1}");
	mark(&stage, EDGE_BEGIN, "job", "{\"worker\":\"w10\",\"job\":2}");
	mark(&stage, EDGE_BEGIN, "fetch", "{\"worker\":\"w1\"}");
	mark(&stage, EDGE_BEGIN, "unzip", "{\"worker\":\"w1\"}");
	mark(&stage, EDGE_BEGIN, "nobody's", "{}");
	assert_string_equal(now(&stage, "workers/w1/steps"), "fetch/unzip");
	assert_string_equal(now(&stage, "workers/steps"), "-");
	mark(&stage, EDGE_END, "job", "{\"worker\":\"w1\",\"status\":2}");
	assert_string_equal(now(&stage, "workers/w1/job"), "-");
	assert_string_equal(now(&stage, "workers/w10/job"), "2");
	assert_string_equal(now(&stage, "jobs/waiting"), "1");
	assert_string_equal(now(&stage, "jobs/failed"), "1");
	assert_string_equal(now(&stage, "jobs/busy_ns"), "5000000");
}

TEST(the_example_of_io_needs_three_barriers_in_a_row)
{
	static const int waits[] = {30, 30, 5, 20, 90, 40, 40, -1, 40};
	AUTO_STAGE struct stage stage;

	begin(&stage, "", "docs/rules/io-bound.rules");
	fake_run_collector(&stage.fake, 1, "vmstat", "tool", DRIVE_HOLD, NULL);
	for (size_t i = 0; i < COUNT_OF(waits); i++) {
		AUTO_FREE char *text = xasprintf("wa=%d\n", waits[i]);

		if (waits[i] >= 0)
			fake_run_sample(&stage.fake, 1, 0, text);
		row(&stage, "a=1\n");
		assert_string_equal(at(&stage, (int64_t)i * SECOND, "io/bound"),
				    i == 5 || i == 6 ? "true" : "false");
	}
	assert_string_equal(now(&stage, "io/episodes"), "1");
}

TEST(a_rule_that_fails_as_it_runs_is_named_and_counted)
{
	AUTO_STRINGS struct strings warnings = {0};
	AUTO_STAGE struct stage stage;

	begin(&stage,
	      "on mark\n add n = name\n push sync/period_ns = 1\non row if t.b > 1\n set x = t.a",
	      NULL);
	mark(&stage, EDGE_INSTANT, "a", "{}");
	mark(&stage, EDGE_INSTANT, "b", "{}");
	row(&stage, "a=1\n");
	model_warnings(stage.model, &warnings);
	assert_int_equal(warnings.count, 3);
	assert_non_null(strstr(warnings.items[0], "own:2: not carried out 2 times: only a number"));
	assert_non_null(
		strstr(warnings.items[1], "own:3: not carried out 2 times: the attribute is a"));
	assert_string_equal(warnings.items[2], "own:4: no row has a column t.b");
	assert_string_equal(now(&stage, "sync/period_ns"), "1000000000");
}

TEST(a_wrong_rule_gets_its_file_and_line)
{
	static const char *const cases[][2] = {
		{"set a = 1", "f:1: 'set' needs a line before it"},
		{"# note\n\non mrak\n set a = 1",
		 "f:3: there is no type of event 'mrak'; did you mean mark?"},
		{"on\n", "f:1: 'on' needs a type"},
		{"on mark\non row\n set a = 1", "f:1: this rule has no action"},
		{"on mark\n sett a = 1", "f:2: there is no action 'sett'; did you mean set?"},
		{"on mark\n whenever", "f:2: a line starts with"},
		{"on mark if skew_ns > 1\n set a = 1", "f:1: there is no field 'skew_ns'"},
		{"on mark if edge == 'begn'\n set a = 1", "f:1: edge is never \"begn\""},
		{"on mark\n set a = vmstat.cs", "f:2: there is no field 'vmstat.cs'"},
		{"on mark if\n set a = 1", "f:1: "},
		{"on mark\n set a", "f:2: write 'set PATH = VALUE'"},
		{"on mark\n set = 1", "f:2: a path has a name"},
		{"on mark\n set a b = 1", "f:2: a path has no blanks"},
		{"on mark\n set a/{nmae} = 1", "f:2: there is no field 'nmae'; did you mean name?"},
		{"on mark\n pop a/{name", "f:2: the braces"},
		{"on mark\n set a = `/b/{nope}`", "f:2: there is no field 'nope'"},
		{"on mark\n remove a = 1", "f:2: 'remove' takes a path"},
		{"on mark\n set a = 1\nelse", "f:3: 'else' goes once"},
		{"on mark\r\n set a = (1\r\n", "f:2: "},
	};

	for (size_t i = 0; i < COUNT_OF(cases); i++) {
		AUTO_BUFFER struct buffer why = {0};
		AUTO_RULES struct rules rules = {0};

		assert_int_equal(rules_parse(&rules, "f", cases[i][0], &why), -EINVAL);
		if (strncmp(why.data, cases[i][1], strlen(cases[i][1])) != 0)
			fail_msg("'%s' gives '%s'", cases[i][0], why.data);
	}
}

TEST(signs_of_the_language_are_plain_text_in_quotes)
{
	AUTO_STAGE struct stage stage;

	begin(&stage, "on mark, end # why\n set %a/{'} = #'}/{name}{1 == 1} = \"#=\" # note", NULL);
	mark(&stage, EDGE_INSTANT, "\033/", "{}");
	assert_string_equal(now(&stage, "%25a/} = #/%1B%2Ftrue"), "#=");
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(
			a_row_holds_from_its_barrier_and_a_missing_value_is_not_the_last_one),
		cmocka_unit_test(a_mark_between_a_barrier_and_its_close_comes_after_the_row),
		cmocka_unit_test(sampling_ends_at_the_last_write_and_not_at_the_sample_s_event),
		cmocka_unit_test(a_duration_counts_on_through_a_step_of_the_wall_clock),
		cmocka_unit_test(spans_that_overlap_close_by_name),
		cmocka_unit_test(the_example_of_jobs_follows_two_workers),
		cmocka_unit_test(the_example_of_io_needs_three_barriers_in_a_row),
		cmocka_unit_test(a_rule_that_fails_as_it_runs_is_named_and_counted),
		cmocka_unit_test(a_wrong_rule_gets_its_file_and_line),
		cmocka_unit_test(signs_of_the_language_are_plain_text_in_quotes),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
