/*
 * usage: tell_run DIR HOST FIRST <SCRIPT
 *
 * Stores a made-up run on 4 CPUs, at a period of 1 s, that begins FIRST seconds after any other
 * could. A line of the script is a collector's output, or one of these:
 *
 *   @collector NAME COMMAND
 *   @startup NAME, @sample NAME   the output since the last such line is NAME's
 *   @miss NAME
 *   @row                          ends the barrier
 *   @at PERCENT                   so much of the time until the next barrier has passed
 *   @begin NAME, @end NAME        a span
 *   @workload COMMAND
 *   @exit STATUS BYTES            the workload ends, having written so much
 *
 * In these, times are milliseconds from the workload's start, and owners and states are words:
 *
 *   @process PID PARENT OWNER NAME BEGIN END BYTES   it was always running, and wrote so much
 *   @threads BEGIN END [OWNER NAME STATE MS]...      a slice
 *   @step BEGIN END PID NAME STATE [BY]              of the path; BY is an `other` program
 *   @stack BEGIN END PID PROGRAM FUNCTION...         a sample each millisecond; the outermost first
 */
#include <fcntl.h>
#include <string.h>
#include <sys/stat.h>

#include "base/buffer.h"
#include "base/clock.h"
#include "base/log.h"
#include "base/memory.h"
#include "base/number.h"
#include "base/strings.h"
#include "base/text.h"
#include "event/cost.h"
#include "event/stacks.h"
#include "trace/rundir.h"
#include "unit/fake_run.h"

#define WORKLOAD_PID 1000
#define FRAMES_MAX 16

struct teller {
	struct fake_run fake;
	struct strings collectors;
	struct buffer output;
	int64_t workload_ns;
	struct stack_writer stacks;
	bool has_miss;
};

static void write_event(void *rundir, const struct event *event)
{
	rundir_write(rundir, event);
}

static void tell_workload(struct teller *teller, enum edge edge, const char *command,
			  int64_t status)
{
	fake_run_event(&teller->fake, (struct event){.type = EVENT_WORKLOAD,
						     .collector = NO_COLLECTOR,
						     .text = command,
						     .workload = {edge, WORKLOAD_PID, status}});
}

static void tell_exit(struct teller *teller, int64_t status, int64_t bytes)
{
	int64_t wall_ns = teller->fake.now_ns - teller->workload_ns;
	struct workload_cost cost = {.status = status,
				     .wall_ns = wall_ns,
				     .user_ns = wall_ns / 2,
				     .max_rss_bytes = 64 << 20,
				     .write_bytes = bytes};
	json_auto_t *json = workload_cost_json(&cost, WORKLOAD_PID);
	AUTO_FREE char *data = json_dumps(json, 0);

	tell_workload(teller, EDGE_END, NULL, status);
	fake_run_event(&teller->fake,
		       (struct event){.type = EVENT_COST, .collector = NO_COLLECTOR, .data = data});
}

static char *next_word(char **rest)
{
	return strsep(rest, " ") ?: "";
}

static int next_label(char **rest, const char *const *labels)
{
	const char *word = next_word(rest);
	int place = 0;

	while (labels[place + 1] && strcmp(labels[place], word) != 0)
		place++;
	return place;
}

static int64_t next_ns(char **rest)
{
	return (int64_t)(strtod(next_word(rest), NULL) * MS);
}

static void tell_process(struct teller *teller, char *rest)
{
	struct event event = {.type = EVENT_PROCESS, .collector = NO_COLLECTOR};
	struct event_process *process = &event.process;

	process->pid = atoll(next_word(&rest));
	process->parent = atoll(next_word(&rest));
	process->owner = next_label(&rest, owner_labels);
	event.text = next_word(&rest);
	process->begin_ns = teller->workload_ns + next_ns(&rest);
	process->end_ns = teller->workload_ns + next_ns(&rest);
	process->write_bytes = atoll(next_word(&rest));
	process->user_ns = process->end_ns - process->begin_ns;
	fake_run_event(&teller->fake, event);
}

static void write_threads(char *rest, struct buffer *data)
{
	while (rest) {
		struct threads_line line = {.owner = (enum owner)next_label(&rest, owner_labels)};
		int state;

		snprintf(line.name, sizeof(line.name), "%s", next_word(&rest));
		state = next_label(&rest, thread_state_labels);
		line.amounts[state] = next_ns(&rest);
		threads_line_write(&line, data);
	}
}

static void write_step(struct path_line line, char *rest, struct buffer *data)
{
	line.pid = line.tid = atoi(next_word(&rest));
	snprintf(line.name, sizeof(line.name), "%s", next_word(&rest));
	line.state = (enum thread_state)next_label(&rest, thread_state_labels);
	snprintf(line.by, sizeof(line.by), "%s", next_word(&rest));
	path_line_write(&line, data);
}

static uint32_t next_name(struct teller *teller, char **rest)
{
	const char *word = next_word(rest);

	return stack_writer_name(&teller->stacks, word, strlen(word));
}

static struct event write_stacks(struct teller *teller, int64_t begin_ns, int64_t end_ns,
				 char *rest, struct buffer *data)
{
	pid_t pid = atoi(next_word(&rest));
	struct stack_sample sample = {begin_ns + MS / 2, pid, pid, .is_whole = true,
				      .program = next_name(teller, &rest)};
	uint32_t frames[FRAMES_MAX];
	struct event event;

	while (rest && sample.depth < FRAMES_MAX)
		frames[FRAMES_MAX - ++sample.depth] = next_name(teller, &rest);
	sample.frames = frames + FRAMES_MAX - sample.depth;
	for (; sample.time_ns < end_ns; sample.time_ns += MS)
		stack_writer_add(&teller->stacks, &sample);
	event = stack_writer_take(&teller->stacks, data);
	event.stacks.period_ns = MS;
	event.stacks.has_kernel = true;
	return event;
}

static void tell_stretch(struct teller *teller, const char *verb, char *rest)
{
	int64_t begin_ns = teller->workload_ns + next_ns(&rest);
	int64_t end_ns = teller->workload_ns + next_ns(&rest);
	struct event event = {.type = EVENT_PATH, .collector = NO_COLLECTOR};
	AUTO_BUFFER struct buffer data = {0};

	if (strcmp(verb, "@threads") == 0) {
		event = (struct event){.type = EVENT_THREADS,
				       .collector = NO_COLLECTOR,
				       .threads = {begin_ns, end_ns}};
		write_threads(rest, &data);
	} else if (strcmp(verb, "@step") == 0) {
		write_step((struct path_line){begin_ns, end_ns, end_ns - begin_ns,
					      .by_owner = OWNER_OTHER},
			   rest, &data);
	} else {
		event = write_stacks(teller, begin_ns, end_ns, rest, &data);
	}
	event.data = data.data;
	event.size = event.size ?: data.size;
	fake_run_event(&teller->fake, event);
}

static bool tell_of_collector(struct teller *teller, const char *verb, int index)
{
	const char *output = buffer_text(&teller->output);

	if (index < 0)
		return false;
	if (strcmp(verb, "@startup") == 0)
		fake_run_startup(&teller->fake, index, output);
	else if (strcmp(verb, "@sample") == 0)
		fake_run_sample(&teller->fake, index, 0, output);
	else if (strcmp(verb, "@miss") == 0)
		fake_run_miss(&teller->fake, index, MISS_TIMEOUT);
	else
		return false;
	teller->has_miss |= strcmp(verb, "@miss") == 0;
	buffer_resize(&teller->output, 0);
	return true;
}

static bool tell(struct teller *teller, char *rest)
{
	struct fake_run *fake = &teller->fake;
	const char *verb = strsep(&rest, " ");
	const char *name = word_in(verb, " @workload @process @threads @step @stack ")
				   ? rest
				   : strsep(&rest, " ");

	if (strcmp(verb, "@row") == 0) {
		fake_run_barrier(fake, teller->has_miss ? NO_DURATION : 40 * US);
		teller->has_miss = false;
	} else if (!name) {
		return false;
	} else if (strcmp(verb, "@collector") == 0 && rest &&
		   teller->collectors.count < COUNT_OF(fake->last_ns)) {
		fake_run_collector(fake, (int)teller->collectors.count, name, rest, DRIVE_HOLD,
				   NULL);
		strings_add(&teller->collectors, name);
	} else if (strcmp(verb, "@process") == 0) {
		tell_process(teller, rest);
	} else if (word_in(verb, " @threads @step @stack ")) {
		tell_stretch(teller, verb, rest);
	} else if (strcmp(verb, "@at") == 0) {
		fake_run_pass(fake, atoi(name));
	} else if (strcmp(verb, "@begin") == 0 || strcmp(verb, "@end") == 0) {
		fake_run_mark(fake, 0, strcmp(verb, "@end") == 0 ? EDGE_END : EDGE_BEGIN, name);
	} else if (strcmp(verb, "@workload") == 0) {
		teller->workload_ns = fake->now_ns;
		tell_workload(teller, EDGE_BEGIN, name, 0);
	} else if (strcmp(verb, "@exit") == 0 && rest) {
		tell_exit(teller, atoll(name), atoll(rest));
	} else {
		return tell_of_collector(teller, verb, strings_find(&teller->collectors, name));
	}
	return true;
}

static int tell_script(struct teller *teller)
{
	AUTO_FREE char *line = NULL;
	size_t size = 0;

	for (int number = 1; getline(&line, &size, stdin) > 0; number++) {
		line[strcspn(line, "\n")] = '\0';
		if (*line != '@')
			buffer_printf(&teller->output, "%s\n", line);
		else if (!tell(teller, line))
			return log_fail(1, "line %d of the script is not understood", number);
	}
	fake_run_event(&teller->fake, (struct event){.type = EVENT_END, .collector = NO_COLLECTOR});
	return 0;
}

int main(int argc, char **argv)
{
	static struct teller teller = {
		.fake = {.tell = write_event, .period_ns = SECOND, .facts = "{\"cpus\": 4}"}};
	AUTO_CLOSE int directory = -1;
	struct rundir *rundir;
	int status;

	if (argc != 4)
		return log_fail(2, "usage: tell_run DIR HOST FIRST <SCRIPT");
	if (mkdir(argv[1], 0777) < 0 || (directory = open(argv[1], O_DIRECTORY | O_CLOEXEC)) < 0)
		return log_fail(1, "can't make %s: %m", argv[1]);
	if (rundir_create(directory, &rundir) < 0)
		return 1;
	teller.fake.context = rundir;
	fake_run_begin(&teller.fake, argv[2]);
	teller.fake.barrier += atoll(argv[3]);
	teller.fake.now_ns += atoll(argv[3]) * SECOND;
	status = tell_script(&teller);
	return rundir_close(rundir, NULL) < 0 ? 1 : status;
}
