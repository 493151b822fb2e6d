/* The presets' commands, and what they read from command lines. */
#include <math.h>
#include <string.h>

#include "base/clock.h"
#include "base/number.h"
#include "base/shell.h"
#include "base/units.h"
#include "preset/counters.h"
#include "preset/preset.h"
#include "unit/unit.h"

TEST(each_preset_recognises_its_own_command_and_fits_the_interval)
{
	static const int64_t intervals[] = {SECOND, 1500 * MS, 2 * SECOND, 3600 * SECOND};

	for (const struct preset *const *each = presets; *each; each++) {
		for (size_t i = 0; i < COUNT_OF(intervals); i++) {
			AUTO_STRINGS struct strings argv = {0};
			struct command_match match;
			int64_t given;

			(*each)->command(intervals[i], &(struct strings){0}, &argv);
			/* A program that shares the name of a source is not that source. */
			assert_ptr_equal(preset_recognise(&argv, &match),
					 (*each)->program ? *each : NULL);
			assert_non_null((*each)->format);
			assert_false(match.wraps_workload);
			if (!(*each)->is_poll)
				assert_in_range(match.nominal_ns, intervals[i] / 2, intervals[i]);
			if ((*each)->kick_signal) {
				assert_int_equal(units_parse_integer(
							 argv.items[match.interval_word], &given),
						 0);
				assert_int_equal(given * SECOND, match.nominal_ns);
			}
		}
	}
}

TEST(tools_that_take_fractions_run_faster_than_the_interval)
{
	static const char *const names[] = {"free", "top", "perf", "nvidia-smi", "turbostat"};

	for (size_t i = 0; i < COUNT_OF(names); i++) {
		for (int64_t interval_ns = 10 * MS; interval_ns < 100 * SECOND; interval_ns *= 3) {
			AUTO_STRINGS struct strings argv = {0};
			struct command_match match;

			preset_find(names[i])->command(interval_ns, &(struct strings){0}, &argv);
			preset_recognise(&argv, &match);
			assert_in_range(match.nominal_ns, MS,
					interval_ns - max64(interval_ns / 50, 4 * MS));
		}
	}
}

TEST(typed_command_lines)
{
	static const struct {
		const char *line, *preset;
		int64_t nominal_ms;
		int word;
		bool wraps;
	} examples[] = {
		{"/usr/bin/vmstat -w -S M 2 10", "vmstat", 2000, 4, false},
		{"vmstat -p 1 5", "vmstat", 5000, 3, false},
		{"vmstat", "vmstat", 0, 0, false},
		{"free -hs0,5", "free", 500, 0, false},
		{"free -c 9 --seconds=2", "free", 2000, 0, false},
		{"top -bn 5 -d 0.25", "top", 250, 4, false},
		{"top -d 1", NULL, 0, 0, false},
		{"iostat -xo JSON vda 3", "iostat", 3000, 4, false},
		{"mpstat -P 1 2", "mpstat", 2000, 3, false},
		{"pidstat -p 77 -u 1 -e make -j 8", "pidstat", 1000, 4, true},
		{"sar -P 0 -n DEV 4", "sar", 4000, 5, false},
		{"perf stat -e cs -I 500 -p 12", "perf", 500, 5, false},
		{"perf stat -I1000 -x, -- sleep 9", "perf", 1000, 0, true},
		{"perf stat --interval-print=100 make -I 5", "perf", 100, 0, true},
		{"perf record -a", NULL, 0, 0, false},
		{"dstat -C 0 -c", "dstat", 1000, 0, false},
		{"atop -PCPU 5", "atop", 5000, 2, false},
		{"atop 5", NULL, 0, 0, false},
		{"collectl -sZ -i 0.5:10", "collectl", 500, 0, false},
		{"ipmitool -U sdr -P sdr sensor", "ipmi", 0, 0, false},
		{"ipmitool -U sdr sel list", NULL, 0, 0, false},
		{"nvidia-smi --query-gpu=power.draw --format=csv -lms 250", "nvidia-smi", 250, 0,
		 false},
		{"nvidia-smi dmon -d 2", "nvidia-smi", 2000, 3, false},
		{"nvidia-smi -l 1", NULL, 0, 0, false},
		{"turbostat -S", "turbostat", 5000, 0, false},
		{"tail -f /var/log/syslog", NULL, 0, 0, false},
	};

	for (size_t i = 0; i < COUNT_OF(examples); i++) {
		AUTO_STRINGS struct strings argv = {0};
		const struct preset *preset;
		struct command_match match;

		shell_split(examples[i].line, &argv);
		preset = preset_recognise(&argv, &match);
		if (preset != (examples[i].preset ? preset_find(examples[i].preset) : NULL) ||
		    match.nominal_ns != examples[i].nominal_ms * MS ||
		    match.interval_word != examples[i].word ||
		    match.wraps_workload != examples[i].wraps)
			fail_msg("%s is misread", examples[i].line);
	}
}

TEST(counts_are_scaled_on_each_cpu_by_the_time_that_they_had_a_counter)
{
	const struct group_reading before = {2, 1000, 400, {70, 7}};
	struct group_sum sum = {0};

	counters_add(&sum, &before, &(struct group_reading){2, 2000, 1400, {170, 17}});
	counters_add(&sum, &before, &(struct group_reading){2, 2000, 650, {80, 9}});
	/* The counters of a CPU that is offline stand still. */
	counters_add(&sum, &before, &before);
	assert_true(sum.counts[0] == 100 + 4 * 10 && sum.counts[1] == 10 + 4 * 2);
	assert_true(sum.running_ns / sum.enabled_ns == 0.625);
	counters_add(&sum, &before, &(struct group_reading){2, 2000, 400, {70, 7}});
	assert_true(isnan(sum.counts[0]));
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(each_preset_recognises_its_own_command_and_fits_the_interval),
		cmocka_unit_test(tools_that_take_fractions_run_faster_than_the_interval),
		cmocka_unit_test(typed_command_lines),
		cmocka_unit_test(counts_are_scaled_on_each_cpu_by_the_time_that_they_had_a_counter),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
