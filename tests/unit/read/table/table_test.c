/* From events to rows: what is dropped, rescaled, missing or counted. */
#include "unit/read/table/fixture.h"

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
	for (int pid = 0; pid < 2 * COLUMNS_KEPT_MAX / 4; pid++) {
		AUTO_FREE char *text = xasprintf("name=kept n=1\npid=%d a=1 b=2 c=3 d=4\n", pid);

		buffer_resize(&fixture.rows, 0);
		buffer_resize(&fixture.phases, 0);
		row_of(fake, text);
	}
	assert_in_range(fixture.columns, 5, 10000);
	end(&fixture, "1 ", NULL);
}

static void extra_at(struct fake_run *fake, int64_t error_ns, const char *text)
{
	struct event sample = fake_run_sample_event(fake, 0, error_ns, strlen(text));

	sample.sample.role = ROLE_EXTRA;
	sample.sample.barrier = NO_BARRIER;
	fake_run_output(fake, 0, NULL, text);
	fake_run_event(fake, sample);
}

TEST(extra_samples_are_combined_with_the_row_that_they_lie_in)
{
	for (int raw = 0; raw < 2; raw++) {
		struct fixture fixture = {.paths = {"x.vda.w/s", "x.vda.kB_wrtn", "x.window_ms"}};
		struct fake_run *fake = begin(&fixture, SECOND, raw);

		fake_run_collector(fake, 0, "x", "iostat -dy 1", DRIVE_HOLD, NULL);
		fake_run_startup(fake, 0, BANNER);
		extra_at(fake, -750 * MS, "Device w/s kB_wrtn\nvda 400.00 7\n\n");
		extra_at(fake, -500 * MS, "Device w/s kB_wrtn\n\n");
		row_of(fake, "Device w/s kB_wrtn\nvda 20.00 5\n\n");
		row_of(fake, "Device w/s kB_wrtn\nvda 3.00 1\n\n");
		end(&fixture, raw ? "20,5,500 3,1,1000 " : "110,12,1000 3,1,1000 ", NULL);
	}
}

TEST(a_rate_that_an_extra_sample_lacks_is_left_out)
{
	struct fixture fixture = {.paths = {"x.a/s", "x.b/s", "x.level"}};
	struct fake_run *fake = begin(&fixture, SECOND, false);

	fake_run_collector(fake, 0, "x", "./x", DRIVE_HOLD, NULL);
	fake_run_startup(fake, 0, "a/s=0\n");
	extra_at(fake, -500 * MS, "a/s=10 level=1\n");
	row_of(fake, "a/s=30 b/s=5 level=2\n");
	end(&fixture, "20,,2 ", "x: 1 value left out: missing from some of the samples");
}

TEST(the_tail_of_a_sample_is_not_the_next_row)
{
	struct fixture fixture = {.paths = {"x.a.n", "x.b.n", "x.window_ms"}};
	struct fake_run *fake = begin(&fixture, SECOND, false);

	fake_run_collector(fake, 0, "x", "./x", DRIVE_HOLD, NULL);
	for (int i = 0; i < 3; i++)
		fake_run_startup(fake, 0, "name=a n=0\nname=b n=0\n");
	row_of(fake, "name=a n=1\n");
	row_of(fake, "name=b n=1\n");
	row_of(fake, "name=a n=2\nname=b n=2\n");
	row_of(fake, "name=a n=3\n");
	row_of(fake, "name=a n=4\n");
	end(&fixture, "1,,1000 ,, 2,2,2000 3,,1000 4,,1000 ", "x: 1 piece left out");
}

TEST(a_sample_that_a_truncation_took_still_ends_its_window)
{
	struct fixture fixture = {.paths = {"vmstat.cs"}};
	struct fake_run *fake = begin_vmstat(&fixture, SECOND, false);

	fake_run_event(fake, fake_run_sample_event(fake, 0, 0, 0));
	fake_run_barrier(fake, 0);
	row_of(fake, VMSTAT(100));
	end(&fixture, " 100 ", "vmstat: 1 sample left out: cut");
}

TEST(a_crowd_of_processes_that_changes_fast_is_all_read)
{
	struct fixture fixture = {0};
	struct fake_run *fake = begin(&fixture, SECOND, false);

	fake_run_collector(fake, 0, "x", "./x", DRIVE_HOLD, NULL);
	for (int row = 0; row < 6; row++) {
		AUTO_BUFFER struct buffer text = {0};

		for (int pid = 0; pid < 10000; pid++)
			buffer_printf(&text, "pid=%d a=1 b=2 c=3 d=4\n", row * 10000 + pid);
		row_of(fake, text.data);
		assert_int_equal(fixture.last.cell_count, 40001);
	}
	end(&fixture, NULL, NULL);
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
		cmocka_unit_test(extra_samples_are_combined_with_the_row_that_they_lie_in),
		cmocka_unit_test(a_rate_that_an_extra_sample_lacks_is_left_out),
		cmocka_unit_test(the_tail_of_a_sample_is_not_the_next_row),
		cmocka_unit_test(a_sample_that_a_truncation_took_still_ends_its_window),
		cmocka_unit_test(a_crowd_of_processes_that_changes_fast_is_all_read),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
