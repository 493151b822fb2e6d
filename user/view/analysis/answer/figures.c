#include "view/analysis/answer/figures.h"

#include "base/number.h"
#include "view/analysis/answer/busiest.h"
#include "view/analysis/answer/cost.h"
#include "view/analysis/findings/measures.h"
#include "view/analysis/findings/rulebook.h"
#include "view/analysis/phases.h"
#include "view/analysis/programs.h"
#include "view/analysis/quantity.h"
#include "view/analysis/sensors.h"

#define MIB (1024.0 * 1024)

/* The first four are by resource. */
static const struct figure costs[] = {
	{FIGURE_COST, NULL, "cpu_s", "s", "CPU time", .least = 0.05},
	{FIGURE_COST, NULL, "max_rss_bytes", "B", "peak memory", .least = 2 * MIB},
	{FIGURE_COST, NULL, "read_bytes", "B", "read from disk", .least = MIB},
	{FIGURE_COST, NULL, "write_bytes", "B", "written to disk", .least = MIB},
	{FIGURE_COST, NULL, "wall_s", "s", "wall time", .least = 0.01},
};

struct figures {
	const struct analysis *analysis;
	const struct analysis_run *run;
	void (*take)(void *context, const struct figure *figure);
	void *context;
};

/* `ending` follows the column's name. */
static void give(const struct figures *figures, struct figure figure, const char *ending)
{
	AUTO_FREE char *column = xasprintf("%s%s%s", figures->run ? figures->run->prefix : "",
					   figure.column, ending);

	figure.column = column;
	if (isfinite(figure.value))
		figures->take(figures->context, &figure);
}

static bool is_throughput(const char *path, const char *unit)
{
	return strncmp(path, "workload.", strlen("workload.")) == 0 && strstr(unit, "/s");
}

static bool is_all_the_work(const struct analysis_run *run, const struct extent *extent)
{
	return extent->count == 1 && run->working.count == 1 &&
	       memcmp(extent->at, run->working.at, sizeof(*extent->at)) == 0;
}

/* Steps from PHASE_WORKING through the run's other phases. Returns NO_PHASE after the last. */
static int next_phase(const struct figures *figures, int phase)
{
	for (phase = phase < 0 ? 0 : phase + 1; (size_t)phase < figures->analysis->shown.count;
	     phase++)
		if (figures->run->phases[phase].count > 0 &&
		    !is_all_the_work(figures->run, &figures->run->phases[phase]))
			return phase;
	return NO_PHASE;
}

static const char *name_of(const struct figures *figures, int phase)
{
	return phase < 0 ? NULL : figures->analysis->shown.at[phase];
}

static void give_column(const struct figures *figures, const struct series *series)
{
	const struct measured *measured =
		series->role == SERIES_MEASURE ? measures_get(figures->run, series->path) : NULL;
	AUTO_OPENED struct opened opened = series_open(figures->run, series);
	AUTO_FREE char *unit = series_level_unit(series);

	if (measured && measured->measure->is_hidden)
		return;
	for (int phase = PHASE_WORKING; phase != NO_PHASE; phase = next_phase(figures, phase)) {
		struct stats stats = stats_over(&opened, phase_extent(figures->run, phase), NULL);
		bool is_benchmark = strcmp(series->collector->name, "workload") == 0;

		give(figures,
		     (struct figure){measured       ? FIGURE_MEASURE
				     : is_benchmark ? FIGURE_COST
						    : FIGURE_COLUMN,
				     name_of(figures, phase), series->path, unit,
				     measured ? measured->measure->about : NULL, stats.level,
				     measured ? measured->measure->least : 0,
				     .more_is_better = is_throughput(series->path, unit)},
		     "");
		/* A total that lacks a sample would pass for a saving. */
		if (!stats.is_partial)
			give(figures,
			     (struct figure){FIGURE_COST, name_of(figures, phase), series->path,
					     "J", "energy", .value = stats.joules},
			     ":joules");
	}
}

static void give_program(const struct figures *figures, const struct program *program,
			 enum resource resource)
{
	AUTO_OPENED struct opened opened = series_open(figures->run, program->used[resource]);
	AUTO_FREE char *column = xasprintf("process[%s].", program->name);
	struct figure figure = costs[resource];

	figure.group = FIGURE_PROGRAM;
	figure.column = column;
	figure.about = NULL;
	figure.is_zero_if_absent = resource != RESOURCE_MEMORY;
	for (int phase = PHASE_WORKING; phase != NO_PHASE; phase = next_phase(figures, phase)) {
		figure.phase = name_of(figures, phase);
		figure.value = program_use_of(&opened, phase_extent(figures->run, phase));
		if (figure.value > 0)
			give(figures, figure, resource_key(resource));
	}
}

static void give_run(const struct figures *figures)
{
	const struct analysis_run *run = figures->run;

	ARRAY_EACH (result, run->results)
		give(figures,
		     (struct figure){FIGURE_COST, NULL, result->path, result->unit,
				     .value = result->value,
				     .more_is_better = is_throughput(result->path, result->unit)},
		     "");
	for (int phase = next_phase(figures, PHASE_WORKING); phase != NO_PHASE;
	     phase = next_phase(figures, phase))
		give(figures,
		     (struct figure){FIGURE_COST, name_of(figures, phase), "duration_s", "s",
				     "time in the phase", extent_seconds(&run->phases[phase]),
				     .least = 0.01},
		     "");
	ARRAY_EACH (each, run->series)
		if ((*each)->role == SERIES_TOOL || (*each)->role == SERIES_MEASURE)
			give_column(figures, *each);
	ARRAY_EACH (program, run->programs)
		for (enum resource resource = 0; resource < RESOURCES; resource++)
			if (program->used[resource])
				give_program(figures, program, resource);
}

static void give_sensor_sums(struct figures *figures, size_t side)
{
	struct sensor_sums sums = sensor_sums_find(figures->analysis, side);

	ARRAY_EACH (sum, sums) {
		figures->run = sum->parts.at[0].run;
		for (int phase = PHASE_WORKING; phase != NO_PHASE;
		     phase = next_phase(figures, phase)) {
			struct energy energy = sensor_sum_over(sum, phase);
			AUTO_FREE char *column = xasprintf("%s:joules", sum->name);

			if (!energy.is_partial && isfinite(energy.joules))
				figures->take(figures->context,
					      &(struct figure){FIGURE_COST, name_of(figures, phase),
							       column, "J", "energy",
							       .value = energy.joules});
		}
	}
	sensor_sums_free(&sums);
}

void figures_of_side(const struct analysis *analysis, size_t side,
		     void (*take)(void *context, const struct figure *figure), void *context)
{
	struct figures figures = {analysis, NULL, take, context};
	json_auto_t *cost = cost_of_side(analysis, side);

	for (size_t i = 0; i < COUNT_OF(costs); i++) {
		struct figure figure = costs[i];

		figure.value = member_number(cost, figure.column);
		give(&figures, figure, "");
	}
	SIDE_EACH (run, analysis, side) {
		figures.run = run;
		give_run(&figures);
	}
	give_sensor_sums(&figures, side);
}
