#include "unit/view/play.h"

#include <fcntl.h>
#include <sys/stat.h>

#include "base/file.h"
#include "base/number.h"
#include "base/remove_tree.h"
#include "trace/rundir.h"
#include "view/analysis/answer/answer.h"
#include "view/analysis/quantity.h"
#include "view/report/page.h"
#include "view/text/answer_text.h"

static void store(void *rundir, const struct event *event)
{
	rundir_write(rundir, event);
}

static void end_run(struct play *play)
{
	if (play->directory < 0)
		return;
	fake_run_event(&play->fake, (struct event){.type = EVENT_END, .collector = NO_COLLECTOR});
	assert_int_equal(rundir_close(play->fake.context, NULL), 0);
	close_fd(&play->directory);
}

void play_next_run(struct play *play, const char *host, const char *setup)
{
	AUTO_FREE char *facts = xasprintf("{\"cpus\": 4, \"setup\": %s}", setup ?: "{}");
	char *path = xasprintf("%s/%d", play->path, play->begun++);
	struct rundir *rundir;

	/* A run that is still empty is replaced. */
	if (play->fake.events <= 2 && play->runs.count == 1)
		strings_free(&play->runs);
	end_run(play);
	strings_adopt(&play->runs, path);
	assert_int_equal(mkdir(path, 0700), 0);
	play->directory = open(path, O_DIRECTORY | O_CLOEXEC);
	assert_int_equal(rundir_create(play->directory, &rundir), 0);
	play->fake = (struct fake_run){
		.tell = store, .context = rundir, .period_ns = 2 * SECOND, .facts = facts};
	fake_run_begin(&play->fake, host);
}

int play_setup(void **state)
{
	struct play *play = *state = xcalloc(1, sizeof(*play));

	snprintf(play->path, sizeof(play->path), "/tmp/play.XXXXXX");
	assert_non_null(mkdtemp(play->path));
	play->directory = -1;
	play_next_run(play, "host", NULL);
	return 0;
}

int play_teardown(void **state)
{
	AUTO_FREE struct play *play = *state;

	end_run(play);
	json_decref(play->answer);
	analysis_free(&play->analysis);
	question_free(&play->question);
	strings_free(&play->question.rule_files);
	strings_free(&play->runs);
	remove_tree(AT_FDCWD, play->path);
	return 0;
}

void play_row(struct play *play, const char *format, ...)
{
	char text[4096];
	va_list arguments;

	va_start(arguments, format);
	if (format)
		vsnprintf(text, sizeof(text), format, arguments);
	va_end(arguments);
	if (format)
		fake_run_sample(&play->fake, 0, 0, text);
	else
		fake_run_miss(&play->fake, 0, MISS_TIMEOUT);
	fake_run_barrier(&play->fake, format ? 0 : NO_DURATION);
}

void play_workload(struct play *play, int percent, enum edge edge, int status)
{
	fake_run_pass(&play->fake, percent);
	fake_run_event(&play->fake,
		       (struct event){.type = EVENT_WORKLOAD,
				      .collector = NO_COLLECTOR,
				      .text = "make",
				      .workload = {.edge = edge, .pid = 7, .status = status}});
}

void play_rules(struct play *play, const char *text)
{
	AUTO_CLOSE int directory = open(play->path, O_DIRECTORY | O_CLOEXEC);

	assert_int_equal(file_replace_in(directory, "rules.ini", text, strlen(text)), 0);
	strings_free(&play->question.rule_files);
	strings_adopt(&play->question.rule_files, xasprintf("%s/rules.ini", play->path));
}

void play_analyse(struct play *play, bool keeps_apart)
{
	AUTO_FCLOSE FILE *out = tmpfile();
	AUTO_BUFFER struct buffer text = {0};
	struct groups groups = {0};

	end_run(play);
	play->analysis.is_for_page = true;
	assert_int_equal(question_read(&play->question), 0);
	assert_int_equal(
		groups_load(&groups, &play->question, &play->runs, keeps_apart, &play->analysis),
		0);
	play->answer = answer_of_side(&play->analysis, 0, play->question.goal);
	answer_print(play->answer, &text);
	report_write(&(struct report){&play->analysis, &groups, &play->question.selection, NULL},
		     "<!-- data -->", out);
	groups_free(&groups);
}

struct stats play_stats(struct play *play, const char *path, const char *phase,
			struct numbers *rows)
{
	const struct analysis_run *run = play->analysis.runs.at;
	const struct series *series = run_find_series(run, path);
	AUTO_OPENED struct opened opened = {0};
	int index = phase ? analysis_phase(&play->analysis, phase) : NO_PHASE;

	assert_non_null(series);
	opened = series_open(run, series);
	return stats_over(&opened,
			  phase ? &run->phases[play->analysis.phases.at[index].shown] : &run->whole,
			  rows);
}

const json_t *play_find(const json_t *array, const char *key, const char *text)
{
	const json_t *each;
	size_t i;

	json_array_foreach (array, i, each)
		if (strcmp(member_text(each, key), text) == 0)
			return each;
	return NULL;
}

void play_assert_near(double got, double wanted, double slack, const char *file, int line)
{
	if (fabs(got - wanted) <= slack)
		return;
	print_error("%.17g is not %.17g\n", got, wanted);
	_fail(file, line);
}
