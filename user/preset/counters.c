/* perf's counters of the whole machine, read without perf, and named as perf stat -a names them. */
#include "preset/counters.h"

#include <errno.h>
#include <linux/perf_event.h>
#include <math.h>
#include <string.h>
#include <sys/syscall.h>

#include "base/file.h"
#include "base/number.h"
#include "preset/figures.h"
#include "preset/sysfs.h"

#define CPUS "/sys/devices/system/cpu"
#define PMUS "/sys/bus/event_source/devices"
/* linux/perf_event.h has it as PERF_PMU_TYPE_SHIFT, from 5.13 on. */
#define PMU_SHIFT 32

struct counted {
	const char *name;
	uint64_t config;
};

static const struct counted software[] = {{"context-switches", PERF_COUNT_SW_CONTEXT_SWITCHES},
					  {"cpu-migrations", PERF_COUNT_SW_CPU_MIGRATIONS},
					  {"page-faults", PERF_COUNT_SW_PAGE_FAULTS},
					  {0}};
/* More would take every hardware counter, which the workload may want. */
static const struct counted hardware[] = {
	{"cycles", PERF_COUNT_HW_CPU_CYCLES}, {"instructions", PERF_COUNT_HW_INSTRUCTIONS}, {0}};

struct on_cpu {
	int fds[GROUP_EVENTS_MAX]; /* the first leads the group */
	struct group_reading last;
};

/* Events that the kernel counts at the same times, and gives in one read. */
struct group {
	const struct counted *events;
	char *pmu; /* on a processor with several kinds of core; or NULL */
	ARRAY(struct on_cpu) cpus;
	bool was_shared;
};

struct counters {
	ARRAY_MEMBERS(struct group);
	char *online; /* the CPUs that they were opened on */
	bool is_late; /* they were opened after this window began */
};

void counters_add(struct group_sum *sum, const struct group_reading *before,
		  const struct group_reading *now)
{
	double enabled_ns = (double)(now->enabled_ns - before->enabled_ns);
	double running_ns = (double)(now->running_ns - before->running_ns);
	double scale = running_ns >= enabled_ns ? 1
		       : running_ns > 0         ? enabled_ns / running_ns
						: NAN;

	sum->enabled_ns += enabled_ns;
	sum->running_ns += running_ns;
	for (int i = 0; i < GROUP_EVENTS_MAX; i++)
		sum->counts[i] += scale * (double)(now->counts[i] - before->counts[i]);
}

static void close_group(struct group *group)
{
	ARRAY_EACH (cpu, group->cpus)
		for (int i = GROUP_EVENTS_MAX; i-- > 0;)
			close_fd(&cpu->fds[i]);
	FREE_ALL(group->cpus.at, group->pmu);
}

static int open_on_cpu(struct group *group, uint32_t type, uint64_t pmu, int number)
{
	struct on_cpu *cpu = ARRAY_ADD(group->cpus, {.fds = {-1, -1, -1}});

	for (int i = 0; group->events[i].name; i++) {
		struct perf_event_attr event = {
			.type = type,
			.size = sizeof(event),
			.config = group->events[i].config | pmu << PMU_SHIFT,
			.read_format = PERF_FORMAT_GROUP | PERF_FORMAT_TOTAL_TIME_ENABLED |
				       PERF_FORMAT_TOTAL_TIME_RUNNING,
		};

		cpu->fds[i] = (int)syscall(SYS_perf_event_open, &event, -1, number, cpu->fds[0],
					   PERF_FLAG_FD_CLOEXEC);
		if (cpu->fds[i] < 0)
			return -errno;
	}
	return 0;
}

/* On every CPU of a list such as 0-3,8, or on none: a sum over some would pass for the whole. */
static int add_group(struct counters *counters, struct group group, uint64_t pmu, const char *list)
{
	uint32_t type = group.events == software ? PERF_TYPE_SOFTWARE : PERF_TYPE_HARDWARE;
	int error = list ? 0 : -ENOENT;

	for (char *end; error == 0 && *list; list = end + (*end != '\0')) {
		long first = strtol(list, &end, 10);
		long last = *end == '-' ? strtol(end + 1, &end, 10) : first;

		for (long cpu = first; cpu <= last && error == 0; cpu++)
			error = open_on_cpu(&group, type, pmu, (int)cpu);
	}
	if (error < 0)
		close_group(&group);
	else
		ARRAY_ADD(*counters, group);
	return error;
}

/* A hybrid processor has cpu_core and cpu_atom, each with its own CPUs. */
static void add_hardware(struct counters *counters, const struct source_io *io, const char *online)
{
	AUTO_STRINGS struct strings kinds = {0};

	sysfs_find(PMUS, "cpu_*", &kinds);
	if (kinds.count == 0)
		add_group(counters, (struct group){.events = hardware}, 0, online);
	for (size_t i = 0; i < kinds.count; i++) {
		AUTO_FREE char *cpus = sysfs_text(io, kinds.items[i], "cpus");
		double pmu = sysfs_number(io, kinds.items[i], "type", NULL);

		if (pmu >= 0)
			add_group(
				counters,
				(struct group){hardware, .pmu = xstrdup(basename(kinds.items[i]))},
				(uint64_t)pmu, cpus);
	}
}

static int open_counters(void *state, const struct strings *argv, const struct source_io *io,
			 struct buffer *why)
{
	struct counters *counters = state;
	const char *online = counters->online = sysfs_text(io, CPUS, "online");
	int error;

	if (argv->count > 1) {
		buffer_add_text(why, "it takes no args; for other events, use the preset perf");
		return -EINVAL;
	}
	error = add_group(state, (struct group){.events = software}, 0, online);
	if (error < 0)
		buffer_printf(why, "the kernel refuses perf's counters (%s)%s", strerror(-error),
			      geteuid() != 0 ? "; use sudo" : "");
	else
		add_hardware(state, io, online);
	return error;
}

static void add_figure(struct buffer *out, const struct group *group, int event, const char *suffix,
		       const char *unit, double value)
{
	AUTO_FREE char *name = xasprintf("%s%s%s%s%s", group->pmu ?: "", group->pmu ? "/" : "",
					 group->events[event].name, group->pmu ? "/" : "", suffix);

	figures_add(out, (struct figure){"", name, unit, *suffix ? KIND_RATE : KIND_COUNT}, value);
}

static void add_figures(struct buffer *out, struct group *group, const struct group_sum *sum)
{
	group->was_shared |= sum->running_ns < sum->enabled_ns;
	if (group->was_shared)
		figures_note(out,
			     "some events were counted for only a part of the window, and are "
			     "scaled up; the column EVENT:running gives that part, in percent");
	for (int i = 0; group->events[i].name; i++) {
		add_figure(out, group, i, "", "", round(sum->counts[i]));
		if (group->was_shared)
			add_figure(out, group, i, ":running", "%",
				   round(1e4 * sum->running_ns / sum->enabled_ns) / 100);
	}
	if (group->events == hardware)
		add_figure(out, group, 1, ":insn per cycle", "",
			   round(1e4 * sum->counts[1] / sum->counts[0]) / 1e4);
}

static void close_counters(void *state)
{
	struct counters *counters = state;

	ARRAY_EACH (group, *counters)
		close_group(group);
	FREE_ALL(counters->at, counters->online);
	*counters = (struct counters){0};
}

/* Returns false if it lacks a CPU. Events stop for good when their CPU goes offline. */
static bool sum_group(struct group *group, bool is_edge, struct group_sum *sum)
{
	bool is_whole = true;

	ARRAY_EACH (cpu, group->cpus) {
		struct group_reading now = cpu->last;

		is_whole &= read(cpu->fds[0], &now, sizeof(now)) > 0 &&
			    now.enabled_ns > cpu->last.enabled_ns &&
			    !group->events[now.events].name;
		counters_add(sum, &cpu->last, &now);
		if (!is_edge)
			cpu->last = now;
	}
	return is_whole;
}

/*
 * The window in which a CPU came or went has no sums, and the counters are then opened again.
 * The next has none either: opening can wait for the hotplug to end, and nothing counts meanwhile.
 */
static int sample(void *state, const struct strings *argv, const struct source_io *io,
		  struct buffer *out, struct buffer *why)
{
	struct counters *counters = state;
	AUTO_FREE char *online = sysfs_text(io, CPUS, "online");
	bool is_whole = counters->count > 0 && online && strcmp(online, counters->online) == 0;

	figures_begin(out);
	ARRAY_EACH (group, *counters) {
		struct group_sum sum = {0};

		is_whole &= sum_group(group, io->is_edge, &sum);
		for (int i = 0; i < GROUP_EVENTS_MAX && (!is_whole || counters->is_late); i++)
			sum.counts[i] = NAN;
		add_figures(out, group, &sum);
	}
	if (io->is_edge)
		return 0;
	counters->is_late = false;
	if (is_whole)
		return 0;
	close_counters(counters);
	counters->is_late = true;
	return open_counters(counters, argv, io, why);
}

static const struct own_source source = {
	.state_size = sizeof(struct counters),
	.is_quick = true,
	.open = open_counters,
	.sample = sample,
	.close = close_counters,
};

FIGURES_COMMAND("counters")

const struct preset preset_counters = {
	.name = "counters",
	.summary = "perf's counts of switches, faults, cycles and instructions, without perf",
	.untried = "a processor with hardware counters",
	.is_poll = true,
	.command = command,
	.recognise = figures_recognise,
	.format = &format_figures,
	.source = &source,
};
