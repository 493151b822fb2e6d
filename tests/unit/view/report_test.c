/* The report's numbers, on made-up runs whose right answers are plain. */
#include <fcntl.h>
#include <ftw.h>
#include <string.h>

#include "base/clock.h"
#include "base/memory.h"
#include "base/number.h"
#include "trace/rundir.h"
#include "unit/fake_run.h"
#include "unit/unit.h"
#include "view/analysis/load.h"
#include "view/analysis/sides.h"
#include "view/analysis/stats.h"
#include "view/export/export.h"
#include "view/export/metrics.h"
#include "view/export/names.h"
#include "view/report/page.h"

struct play {
	char path[32];
	int directory;
	struct fake_run fake;
	struct extract_selection choice;
	struct report report;
};

static void store(void *rundir, const struct event *event)
{
	rundir_write(rundir, event);
}

static int begin(void **state)
{
	struct play *play = *state = xcalloc(1, sizeof(*play));
	struct rundir *rundir;

	snprintf(play->path, sizeof(play->path), "/tmp/report_test.XXXXXX");
	play->directory = open(mkdtemp(play->path) ?: "", O_DIRECTORY | O_CLOEXEC);
	assert_int_equal(rundir_create(play->directory, &rundir), 0);
	play->fake = (struct fake_run){.tell = store, .context = rundir, .period_ns = 2 * SECOND};
	fake_run_begin(&play->fake, "host");
	return extract_selection_read(&play->choice);
}

static int remove_one(const char *path, const struct stat *status, int kind, struct FTW *place)
{
	(void)status, (void)kind, (void)place;
	return remove(path);
}

static int end(void **state)
{
	AUTO_FREE struct play *play = *state;

	report_free(&play->report);
	selection_free(&play->choice.chosen);
	close(play->directory);
	return nftw(play->path, remove_one, 8, FTW_DEPTH | FTW_PHYS);
}

/* Also writes the page and the trace, for the sanitizers to watch. */
static void load(struct play *play)
{
	AUTO_FCLOSE FILE *out = tmpfile();
	AUTO_STRINGS struct strings sources = {0};

	assert_int_equal(rundir_close(play->fake.context, NULL), 0);
	assert_int_equal(report_load(&play->report, play->path, &play->choice), 0);
	assert_int_equal(report_find_sides(&play->report, false), 0);
	report_choose_phases(&play->report);
	report_write(&play->report, "<!-- data -->", NULL, out);
	strings_add(&sources, play->path);
	assert_int_equal(export_perfetto(&sources, &play->choice, out), 0);
}

/* NAN if there is no such statistic. */
static double statistic(struct play *play, const char *path, const char *phase, const char *key)
{
	const struct report_run *run = play->report.runs.at;
	json_auto_t *stats = NULL;
	char place[16] = "all";
	json_t *found;

	for (size_t i = 0; i < run->series.count && !stats; i++)
		if (strcmp(run->series.at[i]->path, path) == 0)
			stats = report_stats(&play->report, run, run->series.at[i]);
	assert_non_null(stats);
	if (phase) {
		int index = report_phase(&play->report, phase);

		snprintf(place, sizeof(place), "%d", play->report.phases.at[index].shown);
	}
	found = json_object_get(json_object_get(stats, place), key);
	return found ? json_number_value(found) : NAN;
}

#define assert_about(got, wanted) assert_true(fabs((got) - (wanted)) < 1e-9)

/* NULL is a miss. */
static void row(struct play *play, const char *text)
{
	if (text)
		fake_run_sample(&play->fake, 0, 0, text);
	else
		fake_run_miss(&play->fake, 0, MISS_TIMEOUT);
	fake_run_barrier(&play->fake, text ? 0 : NO_DURATION);
}

static void a_level_of_power_is_not_carried_over_a_gap(void **state)
{
	struct play *play = *state;

	fake_run_collector(&play->fake, 0, "m", "meter", DRIVE_POLL, NULL);
	row(play, "board=100W gpu=2000mW limit=500W\n");
	row(play, NULL);
	row(play, NULL);
	row(play, "board=300W gpu=4000mW limit=500W\n");
	load(play);
	assert_about(statistic(play, "m.board", NULL, "joules"), 800);
	assert_about(statistic(play, "m.board", NULL, "seconds"), 4);
	assert_about(statistic(play, "m.gpu", NULL, "joules"), 12);
	assert_true(isnan(statistic(play, "m.limit", NULL, "joules")));
}

static void a_rate_is_weighted_by_its_window(void **state)
{
	struct play *play = *state;

	fake_run_collector(&play->fake, 0, "n", "network", DRIVE_HOLD, NULL);
	row(play, "in=10kB/s\n");
	row(play, NULL);
	row(play, NULL);
	row(play, "in=50kB/s\n");
	load(play);
	assert_about(statistic(play, "n.in", NULL, "total"), 2 * 10 + 6 * 50);
	assert_about(statistic(play, "n.in", NULL, "mean"), 40);
}

static void a_running_total_becomes_a_rate_and_a_wrap_a_gap(void **state)
{
	static const int totals[] = {1000, 1200, 1600, 50, 650};
	struct play *play = *state;

	fake_run_collector(&play->fake, 0, "d", "vmstat -p sda1 2", DRIVE_HOLD, NULL);
	fake_run_startup(&play->fake, 0, "sda1  reads  read sectors  writes  requested writes\n");
	for (size_t i = 0; i < COUNT_OF(totals); i++) {
		AUTO_FREE char *line = xasprintf("  %d  1  1  1\n", totals[i]);

		row(play, line);
	}
	load(play);
	assert_about(statistic(play, "d.sda1.reads", NULL, "rows"), 3);
	assert_about(statistic(play, "d.sda1.reads", NULL, "max"), 300);
	assert_about(statistic(play, "d.sda1.reads", NULL, "total"), 1200);
}

static void a_phase_has_the_rows_of_those_within_it(void **state)
{
	struct play *play = *state;

	fake_run_collector(&play->fake, 0, "c", "counter", DRIVE_POLL, NULL);
	fake_run_mark(&play->fake, 1, EDGE_BEGIN, "outer");
	row(play, "x=1\n");
	fake_run_mark(&play->fake, 1, EDGE_BEGIN, "src/a.c");
	row(play, "x=5\n");
	fake_run_mark(&play->fake, 1, EDGE_END, "src/a.c");
	fake_run_mark(&play->fake, 2, EDGE_END, "outer");
	fake_run_mark(&play->fake, 50, EDGE_INSTANT, "blip");
	row(play, "x=100\n");
	load(play);
	assert_int_equal(play->report.shown_count, 2);
	assert_about(statistic(play, "c.x", "outer", "mean"), 3);
	assert_about(statistic(play, "c.x", "outer/src/a.c", "mean"), 5);
}

static void a_workload_without_spans_is_a_phase(void **state)
{
	struct play *play = *state;
	struct event workload = {.type = EVENT_WORKLOAD, .collector = NO_COLLECTOR, .text = "make"};

	fake_run_collector(&play->fake, 0, "c", "counter", DRIVE_POLL, NULL);
	row(play, "x=1\n");
	fake_run_event(&play->fake, workload);
	row(play, "x=10\n");
	row(play, "x=20\n");
	workload.workload.edge = EDGE_END;
	fake_run_event(&play->fake, workload);
	row(play, "x=1\n");
	load(play);
	assert_about(statistic(play, "c.x", "workload", "mean"), 15);
}

static int by_value(const void *a, const void *b)
{
	return *(const int *)a - *(const int *)b;
}

static void percentiles_are_those_of_a_sort(void **state)
{
	struct play *play = *state;
	uint64_t seed = 7;
	int values[3][1001];

	fake_run_collector(&play->fake, 0, "c", "counter", DRIVE_POLL, NULL);
	for (int i = 0; i < 1001; i++) {
		AUTO_FREE char *line =
			xasprintf("a=%d b=%d c=%d\n",
				  values[0][i] = (int)random_between(&seed, -50000, 50000),
				  values[1][i] = (int)random_between(&seed, 0, 2),
				  values[2][i] = abs(i - 400));

		row(play, line);
	}
	load(play);
	for (int i = 0; i < 3; i++) {
		char path[] = {'c', '.', (char)('a' + i), '\0'};

		qsort(values[i], 1001, sizeof(int), by_value);
		assert_about(statistic(play, path, NULL, "p50"), values[i][500]);
		assert_about(statistic(play, path, NULL, "p95"), values[i][950]);
	}
}

TEST(names_and_units_are_fit_for_pcp)
{
	static const struct {
		char *(*convert)(const char *text);
		const char *given, *wanted;
	} cases[] = {
		{export_metric_name, "r/s", "r_per_s"},
		{export_metric_name, "%usr", "pct_usr"},
		{export_metric_name, "1m", "n1m"},
		{export_metric_name, "aqu-sz", "aqu_sz"},
		{export_metric_name, "-\xc3\xa9.", "value"},
		{export_instance_name, "CPU 0", "CPU_0"},
		{export_units, "kB/s", "Kbyte / sec"},
		{export_units, "/s", "count / sec"},
		{export_units, "ms/s", ""},
		{export_units, "W", ""},
	};

	for (size_t i = 0; i < COUNT_OF(cases); i++) {
		AUTO_FREE char *got = cases[i].convert(cases[i].given);

		assert_string_equal(got, cases[i].wanted);
	}
}

TEST(names_that_pcp_would_confuse_stay_apart)
{
	struct table_collector collector = {.name = "run"};
	struct metrics *metrics = metrics_new();
	const char *const columns[][2] = {{"a b", "x-y"}, {"a_b", "x-y"}, {"a b", "x.y"}};
	size_t own = metrics->all.count;

	for (size_t i = 0; i < COUNT_OF(columns); i++)
		metrics_add_column(metrics, &(struct table_column){.collector = &collector,
								   .instance = columns[i][0],
								   .name = columns[i][1],
								   .unit = ""});
	assert_int_equal(metrics->all.count, own + 2);
	assert_string_equal(metrics->all.at[own]->name, "lockstep.run_2.x_y");
	assert_string_equal(metrics->all.at[own + 1]->name, "lockstep.run_2.x_y_2");
	assert_ptr_equal(metrics->all.at[own]->instances, metrics->all.at[own + 1]->instances);
	assert_string_equal(metrics->all.at[own]->instances->names.items[1], "a_b_2");
	metrics_free(metrics);
}

#define PLAYED(test) cmocka_unit_test_setup_teardown(test, begin, end)

int main(void)
{
	const struct CMUnitTest tests[] = {
		PLAYED(a_level_of_power_is_not_carried_over_a_gap),
		PLAYED(a_rate_is_weighted_by_its_window),
		PLAYED(a_running_total_becomes_a_rate_and_a_wrap_a_gap),
		PLAYED(a_phase_has_the_rows_of_those_within_it),
		PLAYED(a_workload_without_spans_is_a_phase),
		PLAYED(percentiles_are_those_of_a_sort),
		cmocka_unit_test(names_and_units_are_fit_for_pcp),
		cmocka_unit_test(names_that_pcp_would_confuse_stay_apart),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
