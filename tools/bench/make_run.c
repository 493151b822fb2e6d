/*
 * usage: [TASKS=1] make_run DIR BARRIERS [HOST [FIRST [PERIOD_MS]]]
 *
 * Writes a made-up run of vmstat, iostat, mpstat and perf on a machine with 4 CPUs and 2 disks,
 * with the events that a real one has. A span named idle, build or test begins every 100 barriers.
 * vmstat's `in` is the barrier's distance from the first that any such run can have; FIRST is
 * that distance for this run's first. TASKS adds a workload of 10 programs, with a process for each
 * barrier and a critical path.
 */
#include <fcntl.h>
#include <inttypes.h>
#include <sys/stat.h>

#include "base/buffer.h"
#include "base/clock.h"
#include "base/memory.h"
#include "base/number.h"
#include "event/tasks.h"
#include "trace/rundir.h"
#include "unit/fake_run.h"

#define CPUS 4
#define PROGRAMS 10
#define BANNER "Linux 6.1.0 (bench) \t01/15/27 \t_x86_64_\t(4 CPU)\n\n"

struct moment {
	int64_t index;
	int load; /* 1 to 100 */
};

static int noise(const struct moment *moment, int most)
{
	return (int)(random() % (most * moment->load / 100 + 1));
}

static void add_decimals(struct buffer *out, const struct moment *moment, int count, int most)
{
	for (int i = 0; i < count; i++) {
		int hundredths = noise(moment, 100 * most);

		buffer_printf(out, " %5d.%02d", hundredths / 100, hundredths % 100);
	}
	buffer_add_text(out, "\n");
}

/* Shares of the CPUs' time, of which the last is the idle rest. */
static void add_shares(struct buffer *out, const struct moment *moment, int count)
{
	int rest = 100 * 100;

	for (int i = 0; i < count; i++) {
		int hundredths = i + 1 < count ? noise(moment, i == 0 ? 8000 : 2000 / count) : rest;

		buffer_printf(out, " %5d.%02d", hundredths / 100, hundredths % 100);
		rest -= hundredths;
	}
	buffer_add_text(out, "\n");
}

static void print_vmstat(struct buffer *out, const struct moment *moment)
{
	int user = noise(moment, 80), system = noise(moment, 20);

	if (moment->index < 0)
		buffer_add_text(out, "procs -----------memory---------- ---swap-- -----io---- "
				     "-system-- ------cpu-----\n"
				     " r  b   swpd   free   buff  cache   si   so    bi    bo   in "
				     "  cs us sy id wa st\n");
	buffer_printf(out,
		      "%2d  0      0 %8d   2688 %6d    0    0 %5d %5d %4" PRId64
		      " %4d %2d %2d %2d  0  0\n",
		      noise(moment, 9), 23878040 - noise(moment, 900000),
		      236620 + noise(moment, 9000), noise(moment, 5000), noise(moment, 9000),
		      max64(moment->index, 0), noise(moment, 40000), user, system,
		      100 - user - system);
}

static void print_iostat(struct buffer *out, const struct moment *moment)
{
	buffer_printf(out,
		      "%savg-cpu:  %%user   %%nice %%system %%iowait  %%steal   %%idle\n       ",
		      moment->index < 0 ? BANNER : "");
	add_shares(out, moment, 6);
	buffer_add_text(out, "\nDevice            r/s     rkB/s   rrqm/s  %rrqm r_await rareq-sz   "
			     "  w/s     wkB/s   wrqm/s  %wrqm "
			     "w_await wareq-sz     d/s     dkB/s   drqm/s  %drqm d_await dareq-sz  "
			     "   f/s f_await  aqu-sz  %util\n");
	for (int disk = 0; disk < 2; disk++) {
		buffer_printf(out, "vd%c          ", 'a' + disk);
		add_decimals(out, moment, 22, 100);
	}
	buffer_add_text(out, "\n\n");
}

static void print_mpstat(struct buffer *out, const struct moment *moment)
{
	int second = (int)(moment->index % 86400);
	char time[40];

	if (moment->index < 0) {
		buffer_add_text(out, BANNER);
		return;
	}
	snprintf(time, sizeof(time), "%02d:%02d:%02d", second / 3600, second / 60 % 60,
		 second % 60);
	buffer_printf(out,
		      "\n%s     CPU    %%usr   %%nice    %%sys %%iowait    %%irq   %%soft  %%steal "
		      " %%guest  %%gnice   %%idle\n",
		      time);
	for (int cpu = -1; cpu < CPUS; cpu++) {
		buffer_printf(out, cpu < 0 ? "%s     all" : "%s     %3d", time, cpu);
		add_shares(out, moment, 10);
	}
}

static void print_perf(struct buffer *out, const struct moment *moment)
{
	static const char *const events[] = {"context-switches", "cpu-migrations", "page-faults",
					     "cycles",           "instructions",   "branches",
					     "branch-misses"};
	int64_t second = moment->index + 2;

	buffer_printf(out,
		      "%6" PRId64
		      ".000211000;4000.%02d;msec;cpu-clock;4000211000;100.00;4.082;CPUs utilized\n",
		      second, noise(moment, 99));
	for (size_t i = 0; i < COUNT_OF(events); i++)
		buffer_printf(out, "%6" PRId64 ".000211000;%d;;%s;4000211000;100.00;%d.125;K/sec\n",
			      second, noise(moment, i < 3 ? 40000 : 9000000), events[i],
			      noise(moment, 900));
}

static const struct {
	const char *name;
	const char *command;
	void (*print)(struct buffer *out, const struct moment *moment);
} tools[] = {
	{"vmstat", "vmstat -n 1", print_vmstat},
	{"iostat", "iostat -x 1", print_iostat},
	{"mpstat", "mpstat -P ALL 1", print_mpstat},
	{"perf", "perf stat -a -x ';' -I 980", print_perf},
};

static void write_event(void *rundir, const struct event *event)
{
	rundir_write(rundir, event);
}

static void tell_barrier(struct fake_run *fake, const struct moment *moment)
{
	AUTO_BUFFER struct buffer text = {0};
	int64_t error_ns = 0;

	for (int i = 0; i < (int)COUNT_OF(tools); i++) {
		fake_run_event(fake, (struct event){.type = EVENT_HOLD,
						    .collector = i,
						    .hold = {fake->barrier}});
		fake_run_event(fake, (struct event){.type = EVENT_RELEASE,
						    .collector = i,
						    .release = {fake->barrier}});
	}
	for (int i = 0; i < (int)COUNT_OF(tools); i++) {
		error_ns += i > 0 ? random() % (80 * US) : 0;
		buffer_resize(&text, 0);
		tools[i].print(&text, moment);
		fake_run_event(
			fake,
			(struct event){.type = EVENT_WRITE, .collector = i, .write = {100 + i, 1}});
		fake_run_sample(fake, i, error_ns, text.data);
	}
	fake_run_barrier(fake, error_ns);
}

static void tell_tasks(struct fake_run *fake, int64_t index, int64_t *since_ns)
{
	struct threads_line line = {OWNER_WORKLOAD};
	AUTO_BUFFER struct buffer lines = {0};
	int64_t length_ns = fake->now_ns - *since_ns;

	for (int64_t i = 0; i < PROGRAMS; i++) {
		snprintf(line.name, sizeof(line.name), "job%d", (int)((index + i) % PROGRAMS));
		for (int state = 0; state < THREAD_STATES; state += 3)
			line.amounts[state] = random() % (length_ns / PROGRAMS);
		threads_line_write(&line, &lines);
	}
	fake_run_event(fake, (struct event){.type = EVENT_THREADS,
					    .collector = NO_COLLECTOR,
					    .threads = {*since_ns, fake->now_ns},
					    .data = lines.data,
					    .size = lines.size});
	fake_run_event(fake, (struct event){.type = EVENT_PROCESS,
					    .collector = NO_COLLECTOR,
					    .process = {1000 + index, 1, OWNER_WORKLOAD, *since_ns,
							fake->now_ns, .user_ns = length_ns},
					    .text = line.name});
	buffer_resize(&lines, 0);
	path_line_write(&(struct path_line){*since_ns, fake->now_ns, length_ns,
					    (enum thread_state)(index % THREAD_STATES),
					    .name = "job0"},
			&lines);
	fake_run_event(fake, (struct event){.type = EVENT_PATH,
					    .collector = NO_COLLECTOR,
					    .data = lines.data,
					    .size = lines.size});
	*since_ns = fake->now_ns;
}

static void tell_workload(struct fake_run *fake, enum edge edge)
{
	if (getenv("TASKS"))
		fake_run_event(fake, (struct event){.type = EVENT_WORKLOAD,
						    .collector = NO_COLLECTOR,
						    .workload = {edge, 1},
						    .text = "jobs"});
}

static void tell_run(struct fake_run *fake, int64_t first, int64_t barriers)
{
	static const char *const phases[] = {"idle", "build", "test"};
	static const int loads[] = {5, 100, 40};
	int64_t since_ns;

	fake->barrier += first;
	fake->now_ns += first * fake->period_ns;
	for (int i = 0; i < (int)COUNT_OF(tools); i++) {
		AUTO_BUFFER struct buffer text = {0};

		fake_run_collector(fake, i, tools[i].name, tools[i].command, DRIVE_HOLD, NULL);
		tools[i].print(&text, &(struct moment){-1, 10});
		fake_run_startup(fake, i, text.data);
		fake_run_event(fake, (struct event){.type = EVENT_STATUS,
						    .collector = i,
						    .status = {STATUS_LIVE}});
	}
	tell_workload(fake, EDGE_BEGIN);
	since_ns = fake->now_ns - fake->period_ns;
	for (int64_t i = 0; i < barriers; i++) {
		if (i % 100 == 0 && i > 0)
			fake_run_mark(fake, 1, EDGE_END, phases[(i / 100 - 1) % 3]);
		if (i % 100 == 0)
			fake_run_mark(fake, 1, EDGE_BEGIN, phases[i / 100 % 3]);
		tell_barrier(fake, &(struct moment){first + i, loads[i / 100 % 3]});
		if (getenv("TASKS"))
			tell_tasks(fake, i, &since_ns);
	}
	tell_workload(fake, EDGE_END);
	fake_run_event(fake, (struct event){.type = EVENT_END, .collector = NO_COLLECTOR});
}

int main(int argc, char **argv)
{
	struct fake_run fake = {.tell = write_event,
				.period_ns = (argc > 5 ? atoll(argv[5]) : 1000) * MS};
	AUTO_CLOSE int directory = -1;
	struct rundir *rundir;

	if (argc < 3 || fake.period_ns <= 0) {
		fprintf(stderr, "usage: make_run DIR BARRIERS [HOST [FIRST [PERIOD_MS]]]\n");
		return 2;
	}
	if (mkdir(argv[1], 0777) < 0 || (directory = open(argv[1], O_DIRECTORY | O_CLOEXEC)) < 0) {
		perror(argv[1]);
		return 1;
	}
	if (rundir_create(directory, &rundir) < 0)
		return 1;
	fake.context = rundir;
	fake_run_begin(&fake, argc > 3 ? argv[3] : "bench");
	tell_run(&fake, argc > 4 ? atoll(argv[4]) : 0, atoll(argv[2]));
	return rundir_close(rundir, NULL) < 0;
}
