/* What the table makes of what each collector read, and when. */
#include "unit/read/table/fixture.h"

#define PAGING(r, bo, cs) " " #r " 0 0 500 600 700 0 0 0 " #bo " 548 " #cs " 2 6 92 0 0\n"
#define SAR(rate, queue)                                                                 \
	"\n10:00:00 proc/s cswch/s\n10:00:01 0.00 " #rate "\n\n10:00:00 runq-sz %idle\n" \
	"10:00:01 " #queue " 50.00\n"
#define PIDSTAT(cpu) "\n# Time UID PID %CPU %MEM Command\n10:00:01 0 7 " #cpu " 2.00 make\n"
#define FREE(free) "  total used free shared available\nMem: 9 1 " #free " 0 0\n\n"
#define TOP(running, free)                                                                    \
	"top - 10:00:00 up 1 min,  0 user,  load average: 0.28, 0.67, 0.60\nTasks: 9 total, " \
	" " #running " running\nMiB Mem : 900.0 total, " #free " free\n"

#define VMSTAT_FILES (COUNTER_STAT | COUNTER_VMSTAT | COUNTER_MEMINFO | COUNTER_UPTIME)
#define SYSTEM_FILES (VMSTAT_FILES | COUNTER_LOADAVG)

static const struct event_reading seen = {.basis = BASIS_READ,
					  .span_ns = 80 * US,
					  .files = SYSTEM_FILES,
					  .visible = SYSTEM_FILES,
					  .live_ns = NO_DURATION};

static struct event_reading shared(bool stale)
{
	struct event_reading reading = seen;

	reading.basis = BASIS_SHARED;
	reading.copies = SYSTEM_FILES;
	reading.stale = stale;
	return reading;
}

static void row_with(struct fake_run *fake, const char *text, struct event_reading reading)
{
	fake_run_read_sample(fake, 0, 0, text, &reading);
	fake_run_barrier(fake, 0);
}

/* Its first sample is on a barrier, and gives no row. */
static struct fake_run *start(struct fixture *fixture, int64_t period_ns, const char *command,
			      const char *text, struct event_reading reading)
{
	struct fake_run *fake = begin(fixture, period_ns, fixture->is_raw);

	fake_run_collector(fake, 0, "x", command, DRIVE_HOLD, "from procps-ng 4.0.3");
	fake->measured = false;
	row_with(fake, text, reading);
	fake->measured = true;
	return fake;
}

static void stale_sample(struct fake_run *fake, const char *text)
{
	struct event sample = fake_run_sample_event(fake, 0, 0, strlen(text));

	sample.sample.role = ROLE_EXTRA;
	sample.sample.barrier = NO_BARRIER;
	fake_run_output(fake, 0, NULL, text);
	fake_run_event(fake, (struct event){.type = EVENT_READING, .reading = shared(true)});
	fake_run_event(fake, sample);
	fake_run_miss(fake, 0, MISS_LATE);
	fake_run_barrier(fake, NO_DURATION);
}

TEST(a_stale_sample_gives_no_values_and_the_next_no_rates)
{
	struct fixture fixture = {.paths = {"x.r", "x.cs", "x.id", "x.span_ms"}};
	struct fake_run *fake =
		start(&fixture, SECOND, "vmstat 1", VMSTAT_HEADER VMSTAT(7), shared(true));

	row_with(fake, VMSTAT(10), shared(false));
	row_with(fake, VMSTAT(20), shared(false));
	stale_sample(fake, VMSTAT(0));
	row_with(fake, VMSTAT(60), shared(false));
	row_with(fake, VMSTAT(30), shared(false));
	end(&fixture, "1,,,0.08 1,20,92,0.08 ,,, 1,,,0.08 1,30,92,0.08 ",
	    "x: 22 values left out: measured from a reading that was stale");
}

TEST(a_shared_sample_is_not_trusted_without_its_reading_or_after_a_lost_one)
{
	struct fixture fixture = {.paths = {"x.r", "x.cs"}};
	struct fake_run *fake =
		start(&fixture, SECOND, "vmstat 1", VMSTAT_HEADER VMSTAT(7), shared(false));

	row_of(fake, VMSTAT(10));
	assert_int_equal(fixture.outcome, TABLE_STALE);
	row_with(fake, VMSTAT(20), shared(false));
	/*
	 * This sample has lost everything but its reading, and the next has lost only its reading.
	 */
	fake_run_sample_event(fake, 0, 0, 0);
	fake_run_event(fake, (struct event){.type = EVENT_READING, .reading = shared(false)});
	fake->barrier++;
	row_of(fake, VMSTAT(30));
	row_with(fake, VMSTAT(40), shared(false));
	fake_run_sample_event(fake, 0, 0, 0);
	fake->barrier++;
	row_with(fake, VMSTAT(50), shared(false));
	row_with(fake, VMSTAT(60), shared(false));
	end(&fixture, ", 1, , 1, 1, 1,60 ", "x: 2 samples left out: nothing shows that");
}

TEST(a_file_that_was_not_read_gives_no_values_and_a_longer_window)
{
	for (int raw = 0; raw < 2; raw++) {
		struct fixture fixture = {.paths = {"x.bo", "x.cs"}, .is_raw = raw};
		struct fake_run *fake =
			start(&fixture, 250 * MS, "vmstat 1", VMSTAT_HEADER VMSTAT(7), seen);
		struct event_reading cached = seen;

		cached.files &= ~COUNTER_VMSTAT;
		row_with(fake, PAGING(1, 0, 10), cached);
		row_with(fake, PAGING(1, 300, 10), seen);
		row_with(fake, PAGING(1, 0, 10), seen);
		end(&fixture, raw ? "0,10 300,10 0,10 " : ",40 600,40 0,40 ",
		    raw ? NULL : "x: 4 values left out: the tool printed them from its cache");
	}
}

TEST(a_collector_that_never_reads_the_files_keeps_its_values)
{
	struct event_reading none = {
		.visible = SYSTEM_FILES, .copy_runnable = NO_COUNT, .live_runnable = NO_COUNT};
	struct fixture fixture = {.paths = {"x.r", "x.bo"}}, other = {.paths = {"x.cswch/s"}};
	struct fake_run *fake =
		start(&fixture, 100 * MS, "vmstat 1", VMSTAT_HEADER VMSTAT(7), none);

	row_with(fake, PAGING(5, 0, 10), none);
	end(&fixture, "5,0 ", NULL);
	fake = start(&other, 25 * MS, "sar -w 1", BANNER, none);
	row_with(fake, SAR(1000.00, 0), none);
	end(&other, "1000 ", NULL);
}

TEST(where_reads_are_not_seen_the_preset_knows_what_is_cached)
{
	struct fixture paging = {.paths = {"x.bo"}}, memory = {.paths = {"x.Mem.free"}};
	struct event_reading blind = {0};
	struct fake_run *fake =
		start(&paging, 250 * MS, "vmstat 1", VMSTAT_HEADER VMSTAT(7), blind);

	/*
	 * The wall clock's second changes at the third row, but the tool sees that only at the
	 * kernel's next tick.
	 */
	for (int i = 1; i <= 12; i++)
		row_with(fake, i == 4 || i == 12 ? PAGING(1, 300, 10) : PAGING(1, 0, 10), blind);
	end(&paging, "   300    0    300 ", "the tool printed them from its cache");
	fake = start(&memory, SECOND, "top -b -d 1", TOP(1, 5.0), blind);
	row_with(fake, TOP(1, 5.0), blind);
	row_with(fake, TOP(1, 6.0), blind);
	row_with(fake, TOP(1, 6.0), blind);
	end(&memory, " 6  ", "x: 2 values left out");
}

TEST(a_read_at_the_start_may_have_gone_unseen)
{
	struct fixture fixture = {.paths = {"x.Mem.free"}};
	struct event_reading reading = seen;
	struct fake_run *fake;

	reading.files &= ~COUNTER_MEMINFO;
	fake = start(&fixture, SECOND, "top -b -d 1", TOP(1, 5.0), reading);
	row_with(fake, TOP(1, 5.0), reading);
	row_with(fake, TOP(1, 5.0), seen);
	end(&fixture, " 5 ", "x: 1 value left out");
}

TEST(a_change_that_came_in_an_unread_record_shows_no_read)
{
	struct fixture fixture = {.paths = {"x.Mem.free"}};
	struct event_reading blind = {0};
	struct fake_run *fake = start(&fixture, 100 * MS, "free -s 0.1", FREE(5) FREE(6), blind);

	for (int i = 0; i < 4; i++)
		row_with(fake, FREE(6), blind);
	end(&fixture, "    ", "the tool printed them from its cache");
}

TEST(a_tool_that_turns_out_not_to_cache_is_believed)
{
	struct fixture fixture = {.paths = {"x.bo"}};
	struct event_reading blind = {0};
	struct fake_run *fake =
		start(&fixture, 250 * MS, "vmstat 1", VMSTAT_HEADER VMSTAT(7), blind);

	row_with(fake, PAGING(1, 10, 10), blind);
	row_with(fake, PAGING(1, 0, 10), blind);
	end(&fixture, "40 0 ", NULL);
}

TEST(amounts_are_rescaled_from_the_steps_of_uptime_and_ratios_are_not)
{
	struct fixture fixture = {.paths = {"x.cswch/s", "x.%idle"}};
	struct fake_run *fake = start(&fixture, 25 * MS, "sar -w 1", BANNER, seen);

	/*
	 * 30 switches each time. Both candidate intervals give whole counts, so the clock decides.
	 */
	row_with(fake, SAR(1000.00, 0), seen);
	row_with(fake, SAR(1500.00, 0), seen);
	/*
	 * After a possible suspend, only the output can decide: 25 switches, then 31, then 20 or
	 * 30.
	 */
	fake_run_event(
		fake,
		(struct event){.type = EVENT_CLOCK, .collector = NO_COLLECTOR, .clock.step_ns = 1});
	row_with(fake, SAR(833.33, 0), seen);
	row_with(fake, SAR(1550.00, 0), seen);
	row_with(fake, SAR(1000.00, 0), seen);
	end(&fixture, "1200,50 1200,50 999.996,50 1240,50 ,50 ",
	    "x: 1 value left out: the tool times");
}

TEST(live_columns_of_a_shared_tool_have_their_own_window)
{
	struct fixture fixture = {.paths = {"x.7:make.%CPU", "x.7:make.%MEM", "x.window_ms"}};
	struct event_reading reading = shared(false);
	struct fake_run *fake;

	reading.live_ns = 5 * MS;
	fake = start(&fixture, 100 * MS, "pidstat -h 1", BANNER, reading);
	reading.live_ns = 30 * MS;
	row_with(fake, PIDSTAT(125.00), reading);
	reading.live_ns = 10 * MS;
	row_with(fake, PIDSTAT(80.00), reading);
	end(&fixture, "100,2,100 100,2,100 ", NULL);
}

TEST(the_collectors_are_taken_out_of_the_run_queue)
{
	for (int raw = 0; raw < 2; raw++) {
		struct fixture copied = {.paths = {"x.runq-sz"}, .is_raw = raw};
		struct fixture live = {.paths = {"x.Tasks.running"}, .is_raw = raw};
		struct event_reading reading = shared(false);
		struct fake_run *fake;

		reading.copy_runnable = 1;
		reading.live_runnable = 3;
		fake = start(&copied, SECOND, "sar -q 1", BANNER, reading);
		row_with(fake, SAR(0.00, 5), reading);
		end(&copied, raw ? "5 " : "4 ", NULL);
		fake = start(&live, SECOND, "top -b -d 1", TOP(1, 5.0), reading);
		row_with(fake, TOP(5, 6.0), reading);
		reading.live_runnable = NO_COUNT;
		row_with(fake, TOP(5, 7.0), reading);
		end(&live, raw ? "5 5 " : "2  ", raw ? NULL : "x: 1 run-queue value left out");
	}
}

TEST(what_is_estimated_is_marked_and_a_tools_own_names_are_kept)
{
	struct fixture fixture = {.paths = {"x.span_ms", "x.span_ms#2", "x.estimated"}};
	struct event_reading reading = seen;
	struct fake_run *fake = start(&fixture, SECOND, "./x", "span_ms=7\n", seen);

	row_with(fake, "span_ms=7\n", reading);
	reading.span_estimated = true;
	row_with(fake, "span_ms=7\n", reading);
	row_with(fake, "span_ms=7\n", seen);
	end(&fixture, "7,0.08, 7,0.08,1 7,0.08,0 ", NULL);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(a_stale_sample_gives_no_values_and_the_next_no_rates),
		cmocka_unit_test(
			a_shared_sample_is_not_trusted_without_its_reading_or_after_a_lost_one),
		cmocka_unit_test(a_file_that_was_not_read_gives_no_values_and_a_longer_window),
		cmocka_unit_test(a_collector_that_never_reads_the_files_keeps_its_values),
		cmocka_unit_test(where_reads_are_not_seen_the_preset_knows_what_is_cached),
		cmocka_unit_test(a_read_at_the_start_may_have_gone_unseen),
		cmocka_unit_test(a_change_that_came_in_an_unread_record_shows_no_read),
		cmocka_unit_test(a_tool_that_turns_out_not_to_cache_is_believed),
		cmocka_unit_test(amounts_are_rescaled_from_the_steps_of_uptime_and_ratios_are_not),
		cmocka_unit_test(live_columns_of_a_shared_tool_have_their_own_window),
		cmocka_unit_test(the_collectors_are_taken_out_of_the_run_queue),
		cmocka_unit_test(what_is_estimated_is_marked_and_a_tools_own_names_are_kept),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
