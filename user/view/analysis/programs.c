#include "view/analysis/programs.h"

#include <sys/param.h>

#include "base/number.h"
#include "base/text.h"
#include "view/analysis/phases.h"
#include "view/analysis/reaping.h"

#define TICKS_A_SECOND 100.0
#define SECTOR_BYTES 512

/* Of the tools in a run that report a resource, the first here is used. */
static const struct origin_of_use {
	const char *preset, *columns;
	enum resource resource;
	double factor; /* to CPUs or bytes; 0 to go by the column's unit */
} origins[] = {
	{"pidstat", " %CPU ", RESOURCE_CPU, 0.01},
	{"pidstat", " RSS ", RESOURCE_MEMORY, 0},
	{"pidstat", " kB_rd/s ", RESOURCE_READ, 0},
	{"pidstat", " kB_wr/s ", RESOURCE_WRITE, 0},
	{"atop", " user sys ", RESOURCE_CPU, 1 / TICKS_A_SECOND},
	{"atop", " resident_kib ", RESOURCE_MEMORY, 0},
	{"atop", " read_sectors ", RESOURCE_READ, SECTOR_BYTES},
	{"atop", " written_sectors ", RESOURCE_WRITE, SECTOR_BYTES},
	{"top", " %CPU ", RESOURCE_CPU, 0.01},
	{"top", " RES ", RESOURCE_MEMORY, 0},
	{"iotop", " read ", RESOURCE_READ, 0},
	{"iotop", " write ", RESOURCE_WRITE, 0},
};

static const struct series sums[RESOURCES] = {
	[RESOURCE_CPU] = {.name = "cpu", .unit = "s/s", .kind = KIND_RATE},
	[RESOURCE_MEMORY] = {.name = "memory", .unit = "B", .kind = KIND_GAUGE},
	[RESOURCE_READ] = {.name = "read", .unit = "B/s", .kind = KIND_RATE},
	[RESOURCE_WRITE] = {.name = "write", .unit = "B/s", .kind = KIND_RATE},
};

/* A part of a program's use: a process's column, or some I/O that has been moved to it. */
struct part {
	size_t program;
	const struct series *series;
	double factor;
	const struct credit *credit;
};

struct summing {
	struct analysis *analysis;
	struct analysis_run *run;
	struct map programs, processes; /* by name, and by instance */
	ARRAY(struct part) parts;
};

/* What follows the pid in "42:make" or "42/make"; NULL if the instance is no such thing. */
static const char *name_in(const char *instance)
{
	size_t digits = strspn(instance, "0123456789");

	return digits > 0 && (instance[digits] == ':' || instance[digits] == '/')
		       ? instance + digits + 1
		       : NULL;
}

bool programs_is_of_process(const struct series *series)
{
	return word_in(series->collector->preset ?: "", " pidstat atop top iotop collectl ") &&
	       name_in(series->instance);
}

static const struct origin_of_use *origin_of(const struct series *series)
{
	/* A thread of pidstat -t is in its process's figures already. */
	if (series->role != SERIES_PROCESS || text_starts_with(name_in(series->instance), "|__"))
		return NULL;
	for (const struct origin_of_use *each = origins; each < origins + COUNT_OF(origins); each++)
		if (strcmp(each->preset, series->collector->preset) == 0 &&
		    word_in(series->name, each->columns))
			return each;
	return NULL;
}

bool programs_needs(const struct series *series)
{
	return origin_of(series) != NULL;
}

static double factor_of(const struct series *series)
{
	double factor = origin_of(series)->factor;

	return factor != 0 ? factor : unit_in_bytes(series->unit);
}

static struct analysis_collector *choose_collector(const struct analysis_run *run,
						   enum resource resource)
{
	const struct series *best = NULL;

	ARRAY_EACH (each, run->series) {
		const struct origin_of_use *origin = origin_of(*each);

		if (origin && origin->resource == resource && factor_of(*each) > 0 &&
		    (*each)->values.count > 0 && (!best || origin < origin_of(best)))
			best = *each;
	}
	return best ? best->collector : NULL;
}

static size_t program_named(struct summing *summing, const char *name)
{
	/* The kernel's workers are named after their CPU and their latest task. */
	const char *family = text_starts_with(name, "kworker/") ? "kworker" : name;
	ssize_t known = map_get(&summing->programs, family);

	if (known >= 0)
		return (size_t)known;
	map_set(&summing->programs, family, summing->run->programs.count);
	ARRAY_ADD(summing->run->programs, {.name = xstrdup(family)});
	return summing->run->programs.count - 1;
}

static void add_process(struct summing *summing, const struct series *series)
{
	size_t program = program_named(summing, name_in(series->instance));
	AUTO_FREE char *key = xasprintf("%ld %zu", atol(series->instance), program);

	summing->run->programs.at[program].processes += map_get(&summing->processes, key) < 0;
	map_set(&summing->processes, key, 0);
	ARRAY_ADD(summing->parts, {program, series, factor_of(series), NULL});
}

/* Lockstep reaps the workload, and its guardian the polls. */
static bool is_lockstep(const struct analysis_run *run, const struct series *series)
{
	const char *name = name_in(series->instance);
	const char *role;
	json_t *pid;

	json_object_foreach (json_object_get(run->summary, "pids"), role, pid)
		if (json_integer_value(pid) == atol(series->instance))
			return true;
	return strcmp(name, "lockstep") == 0 || text_starts_with(name, "lstep-");
}

static const struct series *cpu_of(const struct analysis_collector *collector, size_t near)
{
	const struct series *series = collector->series.at[near];

	/* A process's columns are announced together. */
	for (size_t i = near;
	     i-- > 0 && strcmp(collector->series.at[i]->instance, series->instance) == 0;)
		if (strcmp(collector->series.at[i]->name, "%CPU") == 0)
			return collector->series.at[i];
	return NULL;
}

static void add_credits(struct summing *summing, const struct credits *credits)
{
	ARRAY_EACH (credit, *credits) {
		AUTO_FREE char *name =
			xasprintf("%s%s", credit->is_to_children ? UNSEEN_CHILDREN : "",
				  name_in(credit->process->instance));

		ARRAY_ADD(summing->parts, {program_named(summing, name), .credit = credit});
	}
}

static int by_program(const void *a, const void *b)
{
	const struct part *one = a, *other = b;

	return (one->program > other->program) - (one->program < other->program);
}

/* One program's use of a resource, in each of a collector's samples. */
struct sum {
	double *values;
	size_t from, until; /* the samples that it has */
	size_t seen_until;  /* those in which one of its processes was seen */
	bool begins_late;
};

static void add_column(const struct analysis_run *run, const struct part *part, struct sum *sum)
{
	const struct series *series = part->series;
	AUTO_FREE double *values = values_read(&series->values);
	/* Pids rise, so one from the workload's on is new even in the run's first sample. */
	bool is_new = series->first > 0 || (run->info.workload_pid > 0 &&
					    atol(series->instance) >= run->info.workload_pid);

	for (size_t i = 0, sample = series->first; i < series->values.count; i++, sample++)
		if (!isnan(values[i]))
			sum->values[sample] +=
				values[i] * part->factor /
				(series->kind == KIND_COUNT
					 ? sample_seconds(run, series->collector, sample)
					 : 1);
	if (series->first <= sum->from)
		sum->begins_late = is_new && (series->first < sum->from || sum->begins_late);
	sum->from = MIN(sum->from, series->first);
	sum->seen_until = MAX(sum->seen_until, series->first + series->values.count);
	sum->until = MAX(sum->until, sum->seen_until);
}

static void add_credit(const struct analysis_run *run, const struct credit *credit, struct sum *sum)
{
	sum->values[credit->sample] +=
		credit->bytes / sample_seconds(run, credit->process->collector, credit->sample);
	sum->from = MIN(sum->from, credit->sample);
	sum->until = MAX(sum->until, credit->sample + 1);
}

static struct series *add_sum(struct summing *summing, struct analysis_collector *collector,
			      const struct program *program, enum resource resource)
{
	AUTO_FREE char *path = xasprintf("process[%s].%s", program->name, sums[resource].name);
	struct series like = sums[resource];

	like.collector = collector;
	like.path = path;
	like.instance = program->name;
	like.role = SERIES_PROGRAM;
	return analysis_add_series(summing->analysis, summing->run, &like);
}

/* Leaves the sum's values at zero. */
static void keep_sum(struct analysis *analysis, struct series *series, const struct sum *sum)
{
	/* Taking a child's I/O off its parent's may leave a rounding error. */
	for (size_t i = sum->from; i < sum->until; sum->values[i++] = 0)
		if (series->collector->samples.at[i].is_whole || sum->values[i] > 0)
			analysis_set(analysis, series, i,
				     sum->values[i] > 1e-6 ? sum->values[i] : 0);
	series->begins_late = sum->begins_late && series->kind == KIND_RATE;
	series->ends_early = sum->seen_until > 0 && sum->until > sum->seen_until;
}

static void sum_parts(struct summing *summing, struct analysis_collector *collector,
		      enum resource resource)
{
	AUTO_FREE double *values = xcalloc(collector->samples.count, sizeof(*values));
	const struct part *part = summing->parts.at, *end = part + summing->parts.count;

	if (summing->parts.count == 0)
		return;
	qsort(summing->parts.at, summing->parts.count, sizeof(*part), by_program);
	while (part < end) {
		size_t index = part->program;
		struct program *program = &summing->run->programs.at[index];
		struct sum sum = {.values = values, .from = SIZE_MAX};

		for (; part < end && part->program == index; part++)
			if (part->series)
				add_column(summing->run, part, &sum);
			else
				add_credit(summing->run, part->credit, &sum);
		program->used[resource] = add_sum(summing, collector, program, resource);
		keep_sum(summing->analysis, program->used[resource], &sum);
	}
}

static void sum_resource(struct summing *summing, struct analysis_collector *collector,
			 enum resource resource)
{
	/* iotop has each thread's own I/O. The others read /proc/PID/io. */
	bool is_inherited = resource >= RESOURCE_READ && strcmp(collector->preset, "iotop") != 0;
	struct io_processes doers = {0};
	struct credits credits;

	summing->parts.count = 0;
	for (size_t i = 0; i < collector->series.count; i++) {
		const struct series *series = collector->series.at[i];
		const struct origin_of_use *origin = origin_of(series);
		bool is_own = origin && is_inherited && is_lockstep(summing->run, series);

		if (!origin || origin->resource != resource || series->values.count == 0)
			continue;
		if (!is_own)
			add_process(summing, series);
		if (is_inherited)
			ARRAY_ADD(doers, {series, cpu_of(collector, i), name_in(series->instance),
					  factor_of(series), is_own});
	}
	credits = reaping_find_credits(summing->run, &doers);
	add_credits(summing, &credits);
	sum_parts(summing, collector, resource);
	free(credits.at);
	free(doers.at);
}

void programs_find(struct analysis *analysis, struct analysis_run *run)
{
	struct summing summing = {.analysis = analysis, .run = run};

	for (enum resource resource = 0; resource < RESOURCES; resource++) {
		struct analysis_collector *collector = choose_collector(run, resource);

		run->has_resource[resource] = collector != NULL;
		if (collector)
			sum_resource(&summing, collector, resource);
	}
	map_free(&summing.programs);
	map_free(&summing.processes);
	free(summing.parts.at);
}

double program_use_of(const struct opened *opened, const struct extent *extent)
{
	struct stats stats = stats_over(opened, extent, NULL);

	return fmax(opened->series->kind == KIND_GAUGE ? stats.max : stats.total, 0);
}

double program_use(const struct analysis_run *run, const struct program *program,
		   enum resource resource, const struct extent *extent)
{
	AUTO_OPENED struct opened opened = {0};

	if (!program->used[resource])
		return 0;
	opened = series_open(run, program->used[resource]);
	return program_use_of(&opened, extent);
}
