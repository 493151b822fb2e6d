/* What a trial cost, and what held it back. All that it points to lasts as long as the dataset. */
#pragma once

#include "analysis/findings/findings.h"
#include "analysis/statistics/functions.h"
#include "analysis/statistics/path.h"
#include "analysis/summary/busiest.h"
#include "analysis/summary/cost.h"
#include "analysis/summary/trust.h"

#define CHART_POINTS 20

/* A column over a phase, as the mean of the hosts. */
struct chart {
	const char *label, *column, *unit;
	double mean;
	bool is_blend;
	double least; /* the least difference that matters */
	double points[CHART_POINTS];
	size_t count;
};

struct sensor_energy {
	const char *column;
	double joules;
	bool is_partial, is_blend;
};

struct phase_summary {
	const char *name;
	double duration_s, begin_s;
	size_t times;
	bool is_brief; /* the rows mostly describe time outside it */
	ARRAY(struct sensor_energy) energies;
	ARRAY(struct chart) charts;
	struct program_uses programs;
	struct path path;
	struct function_times functions;
};

struct named_result {
	const char *column, *unit;
	double value;
};

struct summary {
	struct dataset *dataset;
	const struct trial *trial;
	struct cost cost, servers;
	ARRAY(struct named_result) results; /* the goal first, and then what more is better of */
	struct phase_summary working;       /* the workload's time, or else all the rows */
	/* Those that the trial was in; or else the one that stands for all its rows. */
	ARRAY(struct phase_summary) phases;
	struct hot_functions hot;
	const char *own_cost;      /* a sentence, if following the tasks cost much; or NULL */
	const char *no_path;       /* why the workload has none, or NULL */
	const char *programs_note; /* what the list misses, or NULL */
	struct findings findings;
	const char *no_findings; /* why, if there are none */
	struct trust trust;
};

struct summary summary_of_trial(struct dataset *dataset, const struct rulebook *rules,
				const struct trial *trial);
