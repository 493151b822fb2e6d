#include "analysis/compare/figures.h"

#include <errno.h>

#include "analysis/findings/measures.h"
#include "analysis/statistics/sensors.h"
#include "analysis/statistics/stats.h"
#include "analysis/summary/cost.h"
#include "base/log.h"
#include "base/number.h"
#include "base/text.h"
#include "dataset/phases.h"
#include "preset/facts.h"

#define MIB (1024.0 * 1024)

static const struct figure costs[] = {
	[COST_CPU] = {.unit = "s", "CPU time", .least = 0.05, .subject = "CPU time"},
	[COST_MEMORY] = {.unit = "B", "peak memory", .least = 2 * MIB, .subject = "memory in use"},
	[COST_READ] = {.unit = "B", "read from disk", .least = MIB, .subject = "disk traffic"},
	[COST_WRITE] = {.unit = "B", "written to disk", .least = MIB, .subject = "disk traffic"},
	[COST_WALL] = {.unit = "s", "wall time", .least = 0.01},
};

static const struct {
	size_t offset; /* in a struct workload_cost */
	const char *column, *about, *subject;
	double least;
} counts[] = {
	{offsetof(struct workload_cost, voluntary_switches), "voluntary_switches",
	 "times that the workload waited", "context switches", 50},
	{offsetof(struct workload_cost, involuntary_switches), "involuntary_switches",
	 "times that the workload lost its CPU", "context switches", 50},
	/* major_faults is the whole machine's measure. */
	{offsetof(struct workload_cost, major_faults), "workload_major_faults",
	 "page faults that waited for a disk", "swapping", 10},
};

struct figures {
	struct dataset *dataset;
	void (*take)(void *context, const struct figure *figure);
	void *context;
	const char *goal;
	bool wants_only_goal;
	const struct host *host; /* whose prefix leads the names, or NULL */
	/* The goal, over the hosts that have it, where it does not name one. */
	struct figure joint;
	double joint_count;
	const struct host *joint_host;
};

static void add_to_joint(struct figures *figures, const struct figure *figure)
{
	double so_far = figures->joint.value;

	if (figures->joint_host == figures->host ||
	    (figures->joint_count > 0 && strcmp(figure->unit, figures->joint.unit) != 0))
		return;
	figures->joint_host = figures->host;
	figures->joint = *figure;
	figures->joint.column = figures->goal;
	figures->joint.unit = KEPT_TEXT(figures->dataset, "%s", figure->unit);
	if (figures->joint_count++ > 0)
		figures->joint.value = facts_is_peak(NULL, "", figure->column)
					       ? fmax(so_far, figure->value)
					       : so_far + figure->value;
}

/* Amounts add up over the hosts, and a peak is the greatest. Anything else is their mean. */
static void give_joint(struct figures *figures)
{
	struct figure *joint = &figures->joint;
	enum dimension dimension =
		figures->joint_count > 0 ? unit_parse(joint->unit).dimension : DIMENSION_OTHER;

	if (figures->joint_count == 0)
		return;
	if (!strstr(joint->unit, "/s") && dimension != DIMENSION_POWER &&
	    dimension != DIMENSION_ENERGY && joint->group != FIGURE_PROGRAM &&
	    !facts_is_peak(NULL, "", joint->column))
		joint->value /= figures->joint_count;
	figures->take(figures->context, joint);
}

/* `ending` follows the column's name. */
static void give(struct figures *figures, struct figure figure, const char *ending)
{
	const char *prefix = figures->host ? figures->host->prefix : "";
	AUTO_FREE char *column = xasprintf("%s%s%s", prefix, figure.column, ending);

	figure.column = column;
	if (!isfinite(figure.value))
		return;
	figures->take(figures->context, &figure);
	if (*prefix && !figure.phase && strcmp(column + strlen(prefix), figures->goal) == 0)
		add_to_joint(figures, &figure);
}

static bool is_all_the_work(const struct host *host, const struct extent *extent)
{
	return extent->count == 1 && host->working.count == 1 &&
	       memcmp(extent->at, host->working.at, sizeof(*extent->at)) == 0;
}

/* Steps from PHASE_WORKING through the host's other phases. Returns NO_PHASE after the last. */
static int next_phase(const struct figures *figures, const struct host *host, int phase)
{
	for (phase = phase < 0 ? 0 : phase + 1;
	     !figures->wants_only_goal && (size_t)phase < figures->dataset->phases.count; phase++)
		if (host->phases[phase].count > 0 && !is_all_the_work(host, &host->phases[phase]))
			return phase;
	return NO_PHASE;
}

#define PHASE_EACH(phase, figures, host)                      \
	for (int(phase) = PHASE_WORKING; (phase) != NO_PHASE; \
	     (phase) = next_phase(figures, host, phase))

static const char *name_of(const struct figures *figures, int phase)
{
	return phase < 0 ? NULL : figures->dataset->phases.at[phase];
}

static void give_column(struct figures *figures, const struct column *column)
{
	const struct measure *measure = column->measured ? column->measured->measure : NULL;
	AUTO_SERIES struct series series = series_open(column);
	AUTO_FREE char *unit = column_level_unit(column);
	struct figure figure = {measure                                    ? FIGURE_MEASURE
				: collector_is_captured(column->collector) ? FIGURE_COST
									   : FIGURE_COLUMN,
				NULL,
				column->path,
				unit,
				measure ? measure->about : NULL,
				0,
				measure ? measure->least : 0,
				column->more_is_better,
				column->starts_at_zero,
				column->collector->name,
				.subject = measure ? measure->subject : column->subject};

	PHASE_EACH(phase, figures, series.host)
	{
		struct stats stats = stats_over(&series, phase_extent(series.host, phase), NULL);

		figure.phase = name_of(figures, phase);
		figure.value = stats.level;
		figure.foreign = stats.is_blend ? stats.foreign : 0;
		give(figures, figure, "");
		/* A total that lacks a sample would pass for a saving. */
		if (!stats.is_partial)
			give(figures,
			     (struct figure){FIGURE_COST, figure.phase, column->path, "J", "energy",
					     .value = stats.joules, .foreign = figure.foreign},
			     ":joules");
	}
}

static void give_program(struct figures *figures, const struct program *program,
			 enum resource resource)
{
	AUTO_SERIES struct series series = series_open(program->used[resource]);
	AUTO_FREE char *column = xasprintf("process[%s].", program->name);
	struct figure figure = {FIGURE_PROGRAM,
				NULL,
				column,
				costs[resource].unit,
				.least = costs[resource].least,
				.is_zero_if_absent = resource != RESOURCE_MEMORY};

	PHASE_EACH(phase, figures, series.host)
	{
		figure.phase = name_of(figures, phase);
		figure.value = stats_use_over(&series, phase_extent(series.host, phase));
		if (figure.value > 0)
			give(figures, figure, cost_names[resource]);
	}
}

static bool is_compared(const struct figures *figures, const struct column *column)
{
	const char *goal = figures->goal;

	if (column == host_find_column(figures->host, goal))
		return true;
	return column->has_values &&
	       (!figures->wants_only_goal || (column->watts > 0 && strstr(goal, ":joules"))) &&
	       (column->measured ? !column->measured->measure->is_hidden
				 : column->role == COLUMN_TOOL);
}

static void give_host(struct figures *figures)
{
	const struct host *host = figures->host;

	ARRAY_EACH (collector, host->collectors)
		ARRAY_EACH (result, (*collector)->results)
			give(figures,
			     (struct figure){FIGURE_COST, NULL, result->path, result->unit,
					     .value = result->value,
					     .more_is_better = result->more_is_better,
					     .is_result = true},
			     "");
	PHASE_EACH(phase, figures, host)
	if (phase >= 0)
		give(figures,
		     (struct figure){FIGURE_COST, name_of(figures, phase), "duration_s", "s",
				     "time in the phase", extent_seconds(&host->phases[phase]),
				     .least = 0.01},
		     "");
	ARRAY_EACH (column, host->columns)
		if (is_compared(figures, *column))
			give_column(figures, *column);
	if (figures->wants_only_goal && !strstr(figures->goal, "process["))
		return;
	ARRAY_EACH (program, host->programs)
		for (enum resource resource = 0; resource < RESOURCES; resource++)
			if (program->used[resource])
				give_program(figures, program, resource);
}

static void give_counts(struct figures *figures, const struct trial *trial)
{
	for (size_t i = 0; i < COUNT_OF(counts); i++) {
		struct figure figure = {
			FIGURE_COST,     NULL, counts[i].column, "",
			counts[i].about, NAN,  counts[i].least,  .subject = counts[i].subject};

		ARRAY_EACH (host, trial->hosts) {
			const void *count = (const char *)&(*host)->outcome.cost + counts[i].offset;

			if ((*host)->outcome.has_cost)
				figure.value =
					fmax(figure.value, 0) + (double)*(const int64_t *)count;
		}
		give(figures, figure, "");
	}
}

static void give_all(struct figures figures, const struct trial *trial)
{
	struct cost cost = cost_of_trial(figures.dataset, trial);
	struct sensor_sums sums = sensor_sums_find(figures.dataset, trial);

	for (size_t i = 0; i < COUNT_OF(costs); i++) {
		struct figure figure = costs[i];

		figure.column = cost_names[i];
		figure.value = cost.figures[i];
		give(&figures, figure, "");
	}
	give_counts(&figures, trial);
	ARRAY_EACH (host, trial->hosts) {
		figures.host = *host;
		give_host(&figures);
	}
	figures.host = NULL;
	give_joint(&figures);
	ARRAY_EACH (sum, sums)
		PHASE_EACH(phase, &figures, trial->hosts.at[0])
	if (!sum->by_phase[phase].is_partial)
		give(&figures,
		     (struct figure){FIGURE_COST, name_of(&figures, phase), sum->name, "J",
				     "energy", .value = sum->by_phase[phase].joules},
		     ":joules");
}

void figures_of_trial(struct dataset *dataset, const struct trial *trial,
		      void (*take)(void *context, const struct figure *figure), void *context)
{
	give_all((struct figures){dataset, take, context, .goal = dataset->goal.column}, trial);
}

bool figure_is_wall_time(const struct figure *figure)
{
	return !figure->phase && strcmp(figure->column, cost_names[COST_WALL]) == 0;
}

bool figure_is_throughput(const struct figure *figure)
{
	return figure->more_is_better && strstr(figure->unit, "/s");
}

struct figure figure_keep(struct dataset *dataset, const struct figure *figure)
{
	struct figure kept = *figure;

	kept.column = KEPT_TEXT(dataset, "%s", figure->column);
	kept.unit = KEPT_TEXT(dataset, "%s", figure->unit);
	return kept;
}

/* It would have shown the figure if it had its phase, and a collector that gives it. */
double figures_if_absent(const struct dataset *dataset, const struct trial *trial,
			 const struct figure *figure)
{
	const struct host *host = trial->hosts.at[0];
	bool has_collector = !figure->collector && host->programs.count > 0;

	if (!figure->is_zero_if_absent)
		return NAN;
	ARRAY_EACH (collector, host->collectors)
		has_collector |= figure->collector && (*collector)->columns.count > 0 &&
				 strcmp((*collector)->name, figure->collector) == 0;
	for (size_t i = 0; figure->phase && i < dataset->phases.count; i++)
		if (dataset->phases.at[i] == figure->phase && host->phases[i].count == 0)
			return NAN;
	return has_collector ? 0 : NAN;
}

struct goal_search {
	struct dataset *dataset;
	const char *column;
	struct figure found;
	char *nearest;
};

static void take_goal(void *context, const struct figure *figure)
{
	struct goal_search *search = context;

	if (isnan(search->found.value) && strcmp(figure->column, search->column) == 0)
		search->found = figure_keep(search->dataset, figure);
}

struct figure figures_find_goal(struct dataset *dataset, const struct trial *trial,
				const struct goal *goal)
{
	struct goal_search search = {dataset, goal->column, .found.value = NAN};

	give_all((struct figures){dataset, take_goal, &search, goal->column,
				  .wants_only_goal = true},
		 trial);
	return search.found;
}

double figures_goal_of(struct dataset *dataset, const struct trial *trial)
{
	return figures_find_goal(dataset, trial, &dataset->goal).value;
}

static void take_nearest(void *context, const struct figure *figure)
{
	struct goal_search *search = context;
	struct nearest nearest = {.word = search->column};
	const char *dot = strrchr(figure->column, '.');

	text_offer_nearest(&nearest, search->nearest);
	text_offer_nearest(&nearest, figure->column);
	if (nearest.best == figure->column ||
	    (dot && !search->nearest && strcmp(dot + 1, search->column) == 0)) {
		free(search->nearest);
		search->nearest = xstrdup(figure->column);
	}
}

int figures_check_goal(struct dataset *dataset, const struct goal *goal)
{
	struct goal_search search = {.column = goal->column};

	ARRAY_EACH (host, dataset->hosts)
		if (host_find_column(*host, search.column))
			return 0;
	ARRAY_EACH (trial, dataset->trials)
		if (!isnan(figures_find_goal(dataset, *trial, goal).value))
			return 0;
	ARRAY_EACH (trial, dataset->trials)
		figures_of_trial(dataset, *trial, take_nearest, &search);
	if (dataset_keep(dataset, search.nearest))
		return log_fail(-ENOENT, "--goal: no run has values of %s; did you mean %s?",
				search.column, search.nearest);
	return log_fail(-ENOENT,
			"--goal: no run has values of %s; name a column of lockstep table, or for "
			"a workload wall_s, cpu_s, max_rss_bytes, read_bytes or write_bytes",
			search.column);
}

bool figure_is_too_blended(const struct figure *figure, const struct shift *shift)
{
	double ratio = 1 + shift_share(shift);

	return figure->foreign > 0 && !(fmin(ratio, 1 / ratio) < 1 - figure->foreign);
}
