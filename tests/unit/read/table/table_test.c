/* From events to rows: what is dropped, rescaled, missing or counted. */
#include <math.h>
#include <string.h>

#include "base/buffer.h"
#include "base/clock.h"
#include "base/memory.h"
#include "event/drops.h"
#include "read/table/cell.h"
#include "read/table/table.h"
#include "unit/fake_run.h"
#include "unit/unit.h"

#define VMSTAT_HEADER                                                                        \
	"procs -----------memory---------- ---swap-- -----io---- -system-- ------cpu-----\n" \
	" r  b   swpd   free   buff  cache   si   so    bi    bo   in   cs us sy id wa st\n"
#define VMSTAT(cs) \
	" 1  0      0 23878040   2688 236620    0    0     0    12  548 " #cs "  2  6 92  0  0\n"
#define BANNER "Linux 6.1.0 (vm) \t12/25/26 \t_x86_64_\t(2 CPU)\n\n"
#define DISKS "Device   r/s   w/s\n"

/* Each row becomes the chosen paths' values, parted by commas, and then a space. */
struct fixture {
	struct fake_run fake;
	struct table *table;
	const char *paths[4];
	struct buffer rows;
	struct buffer phases;
	struct buffer marks;
	struct table_row last;
	enum table_outcome outcome; /* of the last row's first sample */
	size_t columns;
};

static void see_column(void *context, struct table_column *column)
{
	(void)column;
	((struct fixture *)context)->columns++;
}

static bool forget_column(void *context, struct table_column *column)
{
	(void)column;
	((struct fixture *)context)->columns--;
	return true;
}

static void see_row(void *context, const struct table_row *row)
{
	struct fixture *fixture = context;

	for (const char **path = fixture->paths; *path; path++) {
		cell_add_number(&fixture->rows, table_row_find(row, *path));
		buffer_add_text(&fixture->rows, path[1] ? "," : " ");
	}
	buffer_printf(&fixture->phases, "%s[%s] ", row->phase, row->marks);
	fixture->last = *row;
	if (row->sample_count > 0)
		fixture->outcome = row->samples[0].outcome;
}

static void see_mark(void *context, const struct table_mark *mark)
{
	buffer_printf(&((struct fixture *)context)->marks, "%c%s%s ", "<>!"[mark->edge],
		      mark -> path, mark -> never_ended ? "?" : "");
}

static void feed(void *context, const struct event *event)
{
	table_feed(((struct fixture *)context)->table, event);
}

static struct fake_run *begin(struct fixture *fixture, int64_t period_ns, bool raw)
{
	fixture->table = table_new(
		&(struct table_handlers){fixture, see_column, see_row, see_mark, forget_column},
		raw);
	fixture->fake = (struct fake_run){.tell = feed, .context = fixture, .period_ns = period_ns};
	fake_run_begin(&fixture->fake, "vm");
	return &fixture->fake;
}

static void row_of(struct fake_run *fake, const char *text)
{
	fake_run_sample(fake, 0, 0, text);
	fake_run_barrier(fake, 0);
}

/* `trouble` is part of what the user must be told; NULL if that is nothing. */
static void end(struct fixture *fixture, const char *rows, const char *trouble)
{
	AUTO_STRINGS struct strings sentences = {0};
	AUTO_BUFFER struct buffer all = {0};

	table_finish(fixture->table);
	table_warnings(fixture->table, &sentences);
	for (size_t i = 0; i < sentences.count; i++)
		buffer_printf(&all, "%s\n", sentences.items[i]);
	if (!trouble || !strstr(buffer_text(&all), trouble))
		assert_string_equal(buffer_text(&all), trouble ? trouble : "");
	if (rows)
		assert_string_equal(buffer_text(&fixture->rows), rows);
	table_free(fixture->table);
	buffer_free(&fixture->rows);
	buffer_free(&fixture->phases);
	buffer_free(&fixture->marks);
}

static struct fake_run *begin_vmstat(struct fixture *fixture, int64_t period_ns, bool raw)
{
	struct fake_run *fake = begin(fixture, period_ns, raw);

	fake_run_collector(fake, 0, "vmstat", "vmstat 1", DRIVE_HOLD,
			   "vmstat from procps-ng 4.0.4");
	fake_run_startup(fake, 0, VMSTAT_HEADER VMSTAT(7));
	return fake;
}

TEST(rates_are_rescaled_to_the_window_and_shares_are_not)
{
	for (int raw = 0; raw < 2; raw++) {
		struct fixture fixture = {.paths = {"vmstat.cs", "vmstat.id", "vmstat.window_ms"}};
		struct fake_run *fake = begin_vmstat(&fixture, 2 * SECOND, raw);

		row_of(fake, VMSTAT(4000));
		fake_run_miss(fake, 0, MISS_LATE);
		fake_run_barrier(fake, NO_DURATION);
		assert_int_equal(fixture.outcome, TABLE_MISSED);
		row_of(fake, VMSTAT(4000));
		end(&fixture,
		    raw ? "4000,92,2000 ,, 4000,92,4000 " : "2000,92,2000 ,, 1000,92,4000 ",
		    "vmstat: no sample in 1 of the rows");
	}
}

TEST(a_wrapped_tool_is_rescaled_and_a_pipeline_says_that_it_is_not)
{
	for (int piped = 0; piped < 2; piped++) {
		struct fixture fixture = {.paths = {"x.cs"}};
		struct fake_run *fake = begin(&fixture, 2 * SECOND, false);

		fake_run_collector(fake, 0, "x",
				   piped ? "nice vmstat 1 | cat"
					 : "taskset -c 0 stdbuf -oL vmstat 1",
				   DRIVE_HOLD, NULL);
		fake_run_startup(fake, 0, VMSTAT_HEADER VMSTAT(7));
		row_of(fake, VMSTAT(4000));
		end(&fixture, piped ? "4000 " : "2000 ", piped ? "are not rescaled" : NULL);
	}
}

TEST(a_restart_drops_the_record_since_boot_again)
{
	struct fixture fixture = {.paths = {"vmstat.cs"}};
	struct fake_run *fake = begin_vmstat(&fixture, SECOND, false);

	row_of(fake, VMSTAT(10));
	fake_run_launch(fake, 0);
	row_of(fake, VMSTAT_HEADER VMSTAT(7));
	assert_int_equal(fixture.outcome, TABLE_SINCE_BOOT);
	row_of(fake, VMSTAT(30));
	end(&fixture, "10  30 ", "vmstat: 1 sample left out: averages since boot");
}

TEST(nothing_is_dropped_under_y)
{
	struct fixture fixture = {.paths = {"vmstat.cs"}};
	struct fake_run *fake = begin(&fixture, SECOND, false);

	fake_run_collector(fake, 0, "vmstat", "vmstat -wy 1", DRIVE_HOLD, NULL);
	fake_run_startup(fake, 0, VMSTAT_HEADER);
	row_of(fake, VMSTAT(10));
	end(&fixture, "10 ", NULL);
}

TEST(a_rate_with_no_window_is_missing)
{
	struct fixture fixture = {.paths = {"vmstat.cs", "vmstat.id"}};
	struct fake_run *fake = begin(&fixture, SECOND, false);

	fake_run_collector(fake, 0, "vmstat", "vmstat -y 1", DRIVE_HOLD, NULL);
	row_of(fake, VMSTAT_HEADER VMSTAT(10));
	end(&fixture, ",92 ", NULL);
}

TEST(an_extra_record_shortens_the_window_and_a_header_does_not)
{
	struct fixture fixture = {.paths = {"vmstat.cs", "vmstat.window_ms"}};
	struct fake_run *fake = begin_vmstat(&fixture, 2 * SECOND, false);

	fake->now_ns += SECOND;
	fake_run_startup(fake, 0, VMSTAT(5));
	row_of(fake, VMSTAT(100));
	fake->now_ns += SECOND;
	fake_run_startup(fake, 0, VMSTAT_HEADER);
	row_of(fake, VMSTAT(100));
	end(&fixture, "100,1000 50,2000 ", NULL);
}

TEST(output_from_before_a_loss_gives_no_values_to_a_later_sample)
{
	struct fixture fixture = {.paths = {"vmstat.cs"}};
	struct fake_run *fake = begin_vmstat(&fixture, SECOND, false);

	fake_run_output(fake, 0, NULL, VMSTAT(10));
	fake_run_event(fake, event_lost(LOSS_DAMAGE, 3, 0));
	fake_run_event(fake, fake_run_sample_event(fake, 0, 0, strlen(VMSTAT(10))));
	fake_run_barrier(fake, 0);
	assert_int_equal(fixture.outcome, TABLE_DAMAGED);
	row_of(fake, VMSTAT(20));
	end(&fixture, " 20 ", "vmstat: 1 sample left out: cut, or mixed");
}

TEST(damaged_and_incomplete_samples_are_missing)
{
	struct fixture fixture = {.paths = {"vmstat.cs"}};
	struct fake_run *fake = begin_vmstat(&fixture, SECOND, false);

	for (int damage = DAMAGE_NONE; damage <= DAMAGE_CUT; damage++) {
		struct event sample =
			fake_run_sample_event(fake, 0, 0, strlen(VMSTAT(10)) + !damage);

		sample.sample.damage = damage;
		fake_run_output(fake, 0, NULL, VMSTAT(10));
		fake_run_event(fake, sample);
		fake_run_barrier(fake, 0);
		assert_int_equal(fixture.outcome, TABLE_DAMAGED);
	}
	row_of(fake, VMSTAT(20));
	end(&fixture, "   20 ", "vmstat: 3 samples left out: cut, or mixed");
}

TEST(a_tool_that_catches_up_gives_its_first_record_and_a_buffer_none)
{
	struct fixture fixture = {.paths = {"vmstat.cs"}};
	struct fake_run *fake = begin_vmstat(&fixture, SECOND, false);
	struct event sample = fake_run_sample_event(fake, 0, 0, strlen(VMSTAT(10) VMSTAT(11)));

	sample.sample.writes = 2;
	fake_run_output(fake, 0, NULL, VMSTAT(10) VMSTAT(11));
	fake_run_event(fake, sample);
	fake_run_barrier(fake, 0);
	row_of(fake, VMSTAT(20) VMSTAT(21));
	assert_int_equal(fixture.outcome, TABLE_UNREAD);
	end(&fixture, "10  ", "1 record left out: not the first of its sample");
}

TEST(a_line_that_spans_two_samples_belongs_to_neither)
{
	struct fixture fixture = {.paths = {"x.n"}};
	struct fake_run *fake = begin(&fixture, SECOND, false);

	fake_run_collector(fake, 0, "x", "./x", DRIVE_HOLD, NULL);
	row_of(fake, "n=12");
	row_of(fake, "34\nn=5\n");
	end(&fixture, " 5 ", "x: 1 line left out: cut short");
}

TEST(stale_memory_is_left_out_until_it_moves)
{
	for (int raw = 0; raw < 2; raw++) {
		struct fixture fixture = {.paths = {"vmstat.free"}};
		struct fake_run *fake = begin(&fixture, SECOND, raw);

		fake_run_collector(fake, 0, "vmstat", "vmstat 1", DRIVE_HOLD,
				   "vmstat from procps-ng 4.0.2");
		fake_run_startup(fake, 0, VMSTAT_HEADER VMSTAT(7));
		row_of(fake, VMSTAT(10));
		row_of(fake, "1 0 0 555 2688 236620 0 0 0 12 548 10 2 6 92 0 0\n");
		end(&fixture, raw ? "23878040 555 " : " 555 ",
		    raw ? NULL : "never updates its memory");
	}
}

TEST(a_hidden_device_is_zero_only_in_a_whole_sample)
{
	struct fixture fixture = {.paths = {"iostat.dm-0%2E1.w/s"}};
	struct fake_run *fake = begin(&fixture, SECOND, false);

	fake_run_collector(fake, 0, "iostat", "iostat -dzy 1", DRIVE_HOLD, NULL);
	fake_run_startup(fake, 0, BANNER);
	row_of(fake, DISKS "dm-0.1 1.00 2.50\n\n");
	row_of(fake, DISKS "\n");
	row_of(fake, DISKS "dm-0.1 1.00\n\n");
	fake_run_miss(fake, 0, MISS_DEAD);
	fake_run_barrier(fake, NO_DURATION);
	end(&fixture, "2.5 0   ", "iostat: 1 line left out: not understood");
}

TEST(samples_wait_for_a_slow_poll)
{
	struct fixture fixture = {.paths = {"fast.n", "slow.w"}};
	struct fake_run *fake = begin(&fixture, SECOND, false);
	int64_t first = fake->barrier;

	fake_run_collector(fake, 0, "fast", "./fast", DRIVE_HOLD, NULL);
	fake_run_collector(fake, 1, "slow", "./slow", DRIVE_POLL, NULL);
	fake_run_sample(fake, 0, 0, "n=1\n");
	fake->barrier++;
	fake_run_sample(fake, 0, 0, "n=2\n");
	fake->barrier = first;
	fake_run_sample(fake, 1, 0, "w=70");
	fake_run_barrier(fake, 0);
	fake_run_barrier(fake, 0);
	end(&fixture, "1,70 2, ", NULL);
}

TEST(a_barrier_that_comes_again_is_another_row)
{
	struct fixture fixture = {.paths = {"x.n"}};
	struct fake_run *fake = begin(&fixture, SECOND, false);

	fake_run_collector(fake, 0, "x", "./x", DRIVE_HOLD, NULL);
	fake->measured = false;
	row_of(fake, "n=0\n");
	fake->measured = true;
	row_of(fake, "n=1\n");
	fake->barrier--;
	fake->epoch++;
	fake->wall_offset_ns -= SECOND;
	row_of(fake, "n=2\n");
	assert_int_equal(fixture.last.elapsed_ns, SECOND);
	end(&fixture, "1 2 ", NULL);
}

static void restate(struct fake_run *fake)
{
	fake_run_checkpoint(fake, EDGE_BEGIN);
	fake_run_collector(fake, 0, "vmstat", "vmstat 1", DRIVE_HOLD,
			   "vmstat from procps-ng 4.0.4");
	fake_run_startup(fake, 0, VMSTAT_HEADER VMSTAT(7));
	fake_run_startup(fake, 0, VMSTAT(8));
	fake_run_mark(fake, 0, EDGE_BEGIN, "build");
	fake_run_checkpoint(fake, EDGE_END);
}

TEST(a_checkpoint_gives_headers_and_spans_but_no_rows)
{
	struct fixture fixture = {.paths = {"vmstat.cs"}};
	struct fake_run *fake = begin(&fixture, SECOND, false);
	struct event sample;

	restate(fake);
	row_of(fake, VMSTAT(10));
	/* A later one may fall between a sample's output and its event. */
	sample = fake_run_sample_event(fake, 0, 0, strlen(VMSTAT(20)));
	fake_run_output(fake, 0, NULL, VMSTAT(20));
	restate(fake);
	fake_run_event(fake, sample);
	fake_run_barrier(fake, 0);
	assert_string_equal(fixture.phases.data, "build[] build[] ");
	assert_string_equal(fixture.marks.data, "<build ");
	end(&fixture, "10 20 ", NULL);
}

TEST(the_phase_is_what_covers_most_of_the_period)
{
	struct fixture fixture = {0};
	struct fake_run *fake = begin(&fixture, SECOND, false);

	fake_run_mark(fake, 10, EDGE_INSTANT, "go");
	fake_run_mark(fake, 60, EDGE_BEGIN, "build");
	fake_run_barrier(fake, 0);
	fake_run_mark(fake, 40, EDGE_BEGIN, "link");
	fake_run_barrier(fake, 0);
	fake_run_mark(fake, 40, EDGE_END, "link");
	fake_run_mark(fake, 50, EDGE_BEGIN, "strip");
	fake_run_mark(fake, 60, EDGE_END, "strip");
	fake_run_mark(fake, 70, EDGE_END, "other");
	/* The event of a barrier may come well after it. */
	fake_run_mark(fake, 105, EDGE_INSTANT, "late");
	fake_run_barrier(fake, 0);
	fake_run_barrier(fake, 0);
	table_finish(fixture.table);
	assert_string_equal(fixture.phases.data, "go[go] build/link[] build[strip] build[late] ");
	assert_string_equal(fixture.marks.data, "!go <build <build/link >build/link <build/strip "
						">build/strip !build/late >build? ");
	end(&fixture, NULL, "marks that end a span which had not begun: 1");
}

static void row_of_files(struct fake_run *fake, const char *const files_and_texts[4])
{
	size_t bytes = 0;

	for (int i = 0; i < 4 && files_and_texts[i]; i += 2) {
		fake_run_output(fake, 0, files_and_texts[i], files_and_texts[i + 1]);
		bytes += strlen(files_and_texts[i + 1]);
	}
	fake_run_event(fake, fake_run_sample_event(fake, 0, 0, bytes));
	fake_run_barrier(fake, 0);
}

TEST(a_rotated_file_keeps_its_columns_and_several_files_have_their_own)
{
	struct fixture rotated = {.paths = {"x.n"}}, several = {.paths = {"x.a.n", "x.b.n"}};
	struct fake_run *fake = begin(&rotated, SECOND, false);

	fake_run_collector(fake, 0, "x", "./x", DRIVE_HOLD, NULL);
	row_of_files(fake, (const char *[4]){"/log/1", "n,m\n1,0\n"});
	row_of_files(fake, (const char *[4]){"/log/2", "2,0\n"});
	end(&rotated, "1 2 ", NULL);
	fake = begin(&several, SECOND, false);
	fake_run_collector(fake, 0, "x", "./x", DRIVE_HOLD, NULL);
	row_of_files(fake, (const char *[4]){"/log/a", "n,m\n1,0\n", "/log/b", "m,n\n0,2\n"});
	row_of_files(fake, (const char *[4]){"/log/b", "0,4\n", "/log/a", "3,0\n"});
	end(&several, "1,2 3,4 ", NULL);
}

TEST(columns_that_come_and_go_are_forgotten)
{
	struct fixture fixture = {.paths = {"x.kept.n"}};
	struct fake_run *fake = begin(&fixture, SECOND, false);

	fake_run_collector(fake, 0, "x", "./x", DRIVE_HOLD, NULL);
	for (int pid = 0; pid < 2 * FIELDS_MAX / 4; pid++) {
		AUTO_FREE char *text = xasprintf("name=kept n=1\npid=%d a=1 b=2 c=3 d=4\n", pid);

		buffer_resize(&fixture.rows, 0);
		buffer_resize(&fixture.phases, 0);
		row_of(fake, text);
	}
	assert_in_range(fixture.columns, 5, 10000);
	end(&fixture, "1 ", NULL);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(rates_are_rescaled_to_the_window_and_shares_are_not),
		cmocka_unit_test(a_wrapped_tool_is_rescaled_and_a_pipeline_says_that_it_is_not),
		cmocka_unit_test(a_restart_drops_the_record_since_boot_again),
		cmocka_unit_test(nothing_is_dropped_under_y),
		cmocka_unit_test(a_rate_with_no_window_is_missing),
		cmocka_unit_test(an_extra_record_shortens_the_window_and_a_header_does_not),
		cmocka_unit_test(output_from_before_a_loss_gives_no_values_to_a_later_sample),
		cmocka_unit_test(damaged_and_incomplete_samples_are_missing),
		cmocka_unit_test(a_tool_that_catches_up_gives_its_first_record_and_a_buffer_none),
		cmocka_unit_test(a_line_that_spans_two_samples_belongs_to_neither),
		cmocka_unit_test(stale_memory_is_left_out_until_it_moves),
		cmocka_unit_test(a_hidden_device_is_zero_only_in_a_whole_sample),
		cmocka_unit_test(samples_wait_for_a_slow_poll),
		cmocka_unit_test(a_barrier_that_comes_again_is_another_row),
		cmocka_unit_test(a_checkpoint_gives_headers_and_spans_but_no_rows),
		cmocka_unit_test(the_phase_is_what_covers_most_of_the_period),
		cmocka_unit_test(a_rotated_file_keeps_its_columns_and_several_files_have_their_own),
		cmocka_unit_test(columns_that_come_and_go_are_forgotten),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
