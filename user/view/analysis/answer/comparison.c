#include "view/analysis/answer/comparison.h"

#include <errno.h>

#include "base/log.h"
#include "base/text.h"
#include "view/analysis/answer/figures.h"
#include "view/analysis/answer/setups.h"
#include "view/analysis/answer/verdict.h"
#include "view/analysis/quantity.h"
#include "view/analysis/welch.h"

/* A change that is certain but smaller than this is not worth a line. */
#define CHANGE_LEAST 0.01
/* With no test to go by, it must be this large. */
#define UNTESTED_CHANGE_LEAST 0.1
/* The change that more runs are advised for, if the one seen is smaller. */
#define CHANGE_SOUGHT_LEAST 0.02

/* One figure, in every trial. */
struct entry {
	struct figure figure; /* it owns the texts */
	struct numbers values[GROUPS];
	size_t last_trial; /* that gave it a value, counted from 1 over both groups */
	struct welch welch;
	double q; /* the p, adjusted for how many were tested */
};

struct comparison {
	const char *names[GROUPS];
	struct goal goal;
	json_t *runs[GROUPS], *left_out[GROUPS], *setups[GROUPS];
	/* How many of the trials had each phase and knew their processes: "PHASE" for each. */
	struct map watched[GROUPS];
	ARRAY(struct entry) entries;
	struct map places;
	size_t trials;
	enum group group; /* of the trial that is being added */
};

struct comparison *comparison_new(const char *base, const char *other, struct goal goal)
{
	struct comparison *comparison = xcalloc(1, sizeof(*comparison));

	*comparison = (struct comparison){.names = {base, other},
					  .goal = goal.column ? goal : goal_read("min:wall_s")};
	for (enum group group = 0; group < GROUPS; group++) {
		comparison->runs[group] = json_array();
		comparison->left_out[group] = json_array();
		comparison->setups[group] = json_array();
	}
	return comparison;
}

void comparison_free(struct comparison *comparison)
{
	for (enum group group = 0; group < GROUPS; group++) {
		ARRAY_EACH (entry, comparison->entries)
			free(entry->values[group].at);
		json_decref(comparison->runs[group]);
		json_decref(comparison->left_out[group]);
		json_decref(comparison->setups[group]);
		map_free(&comparison->watched[group]);
	}
	ARRAY_EACH (entry, comparison->entries) {
		free((char *)entry->figure.phase);
		free((char *)entry->figure.column);
		free((char *)entry->figure.unit);
		free((char *)entry->figure.about);
	}
	map_free(&comparison->places);
	free(comparison->entries.at);
	free(comparison);
}

/* Values in different units can't be compared, so the unit is part of the key. */
static void take_figure(void *context, const struct figure *figure)
{
	struct comparison *comparison = context;
	AUTO_FREE char *key =
		xasprintf("%s\n%s\n%s", figure->phase ?: "", figure->column, figure->unit);
	struct entry *entry;

	if (map_get(&comparison->places, key) < 0) {
		map_set(&comparison->places, key, comparison->entries.count);
		entry = ARRAY_ADD(comparison->entries, {.figure = *figure});
		entry->figure.phase = figure->phase ? xstrdup(figure->phase) : NULL;
		entry->figure.column = xstrdup(figure->column);
		entry->figure.unit = xstrdup(figure->unit);
		entry->figure.about = figure->about ? xstrdup(figure->about) : NULL;
	}
	entry = &comparison->entries.at[map_get(&comparison->places, key)];
	if (entry->last_trial != comparison->trials)
		ARRAY_ADD(entry->values[comparison->group], figure->value);
	entry->last_trial = comparison->trials;
}

void comparison_leave_out(struct comparison *comparison, enum group group, const char *run,
			  const char *why)
{
	json_array_append_new(comparison->left_out[group],
			      json_pack("{so so}", "run", text_json(run), "why", text_json(why)));
}

/* A run with no workload normally ends by Ctrl-C, so that is no failure. */
char *run_why_it_failed(const struct analysis_run *run)
{
	const char *ending = member_text(run->summary, "ending");
	double status = member_number(run->summary, "workload_status");

	if (run->is_saved)
		return NULL;
	if (run->info.cost.interrupted || (run->info.command && strcmp(ending, "interrupted") == 0))
		return xstrdup("its workload was ended before it had finished");
	if (status > 0)
		return xasprintf("its workload failed, with status %.0f", status);
	if (!*ending || strcmp(ending, "failed") == 0 || strcmp(ending, "recovered") == 0)
		return xstrdup("it did not end in order");
	return NULL;
}

static void count_watched(struct map *watched, const char *phase)
{
	map_set(watched, phase,
		(size_t)(map_get(watched, phase) < 0 ? 1 : map_get(watched, phase) + 1));
}

bool comparison_add(struct comparison *comparison, enum group group,
		    const struct analysis *analysis, size_t side)
{
	const struct analysis_run *first = NULL;

	SIDE_EACH (run, analysis, side) {
		AUTO_FREE char *why = run_why_it_failed(run);

		first = first ?: run;
		if (why) {
			comparison_leave_out(comparison, group, run->name, why);
			return false;
		}
	}
	if (!first)
		return false;
	comparison->group = group;
	comparison->trials++;
	json_array_append_new(comparison->runs[group], text_json(first->name));
	json_array_append_new(comparison->setups[group], setup_of_run(first));
	for (size_t i = 0; first->programs.count > 0 && i <= analysis->shown.count; i++)
		if (i == analysis->shown.count || first->phases[i].count > 0)
			count_watched(&comparison->watched[group],
				      i < analysis->shown.count ? analysis->shown.at[i] : "");
	figures_of_side(analysis, side, take_figure, comparison);
	return true;
}

static bool is_in_both(const struct entry *entry)
{
	return entry->values[GROUP_BASE].count > 0 && entry->values[GROUP_OTHER].count > 0;
}

static bool is_named_goal(const struct comparison *comparison, const struct entry *entry)
{
	return !entry->figure.phase && strcmp(entry->figure.column, comparison->goal.column) == 0;
}

static struct entry *find_goal(const struct comparison *comparison)
{
	ARRAY_EACH (entry, comparison->entries)
		if (is_named_goal(comparison, entry) && is_in_both(entry))
			return entry;
	return NULL;
}

int comparison_check(const struct comparison *comparison)
{
	struct goal_search search = {.goal = comparison->goal};

	for (enum group group = 0; group < GROUPS; group++) {
		const json_t *first = json_array_get(comparison->left_out[group], 0);

		if (json_array_size(comparison->runs[group]) == 0)
			return log_fail(-ENODATA,
					"%s has no run to compare; %s is left out, since %s",
					comparison->names[group], member_text(first, "run"),
					member_text(first, "why"));
	}
	if (find_goal(comparison))
		return 0;
	ARRAY_EACH (entry, comparison->entries)
		goal_search_offer(&search, entry->figure.column);
	if (goal_search_end(&search) < 0)
		return -ENOENT;
	return log_fail(-ENOENT, "--goal: %s and %s don't both have %s, in one unit",
			comparison->names[GROUP_BASE], comparison->names[GROUP_OTHER],
			comparison->goal.column);
}

static void test_entries(struct comparison *comparison, const struct entry *goal)
{
	ARRAY(double *) ps = {0};

	ARRAY_EACH (entry, comparison->entries) {
		for (enum group group = 0; group < GROUPS && entry->figure.is_zero_if_absent;
		     group++)
			while ((ssize_t)entry->values[group].count <
			       map_get(&comparison->watched[group], entry->figure.phase ?: ""))
				ARRAY_ADD(entry->values[group], 0.0);
		entry->welch = welch_test(&entry->values[GROUP_BASE], &entry->values[GROUP_OTHER]);
		entry->q = entry->welch.p;
		if (entry != goal && !isnan(entry->q) &&
		    (entry->welch.difference != 0 || entry->welch.low != entry->welch.high))
			ARRAY_ADD(ps, &entry->q);
	}
	adjust_for_many(ps.at, ps.count);
	free(ps.at);
}

/* The size of a change, from 0 to 1. A difference near the measure's `least` counts for little. */
static double size_of(const struct entry *entry)
{
	const struct welch *welch = &entry->welch;
	double larger = fmax(fabs(welch->means[0]), fabs(welch->means[1]));

	return welch->difference == 0
		       ? 0
		       : fabs(welch->difference) / (larger + 10 * entry->figure.least);
}

static bool is_notable(const struct entry *entry, bool is_tested)
{
	const struct welch *welch = &entry->welch;

	return fabs(welch->difference) > entry->figure.least &&
	       fabs(welch->difference) >
		       fabs(welch->means[0]) * (is_tested ? CHANGE_LEAST : UNTESTED_CHANGE_LEAST) &&
	       (!is_tested || entry->q < SIGNIFICANCE);
}

static int by_interest(const void *a, const void *b, void *is_tested)
{
	const struct entry *both[] = {a, b};
	double weights[2];

	for (int i = 0; i < 2; i++) {
		const struct figure *figure = &both[i]->figure;

		/*
		 * What is notable comes first, the tools' own columns last, and the cost counts
		 * double.
		 */
		weights[i] = !is_in_both(both[i])
				     ? -1
				     : 8 * is_notable(both[i], *(bool *)is_tested) +
					       4 * (figure->group != FIGURE_COLUMN) +
					       size_of(both[i]) *
						       (figure->group == FIGURE_COST ? 2 : 1) *
						       (figure->phase ? 0.9 : 1);
	}
	if (weights[0] != weights[1])
		return weights[0] > weights[1] ? -1 : 1;
	return strcmp(both[0]->figure.column, both[1]->figure.column)
		       ?: strcmp(both[0]->figure.phase ?: "", both[1]->figure.phase ?: "");
}

static json_t *entry_json(const struct entry *entry, bool more_is_better, bool is_tested)
{
	static const char *const groups[] = {"cost", "measure", "process", "column"};
	const struct figure *figure = &entry->figure;
	const struct welch *welch = &entry->welch;
	double base = fabs(welch->means[0]);

	return json_pack(
		"{so so so so ss so so so so so so so so ss ss sb}", "column",
		text_json(figure->column), "phase", text_json(figure->phase), "unit",
		text_json(figure->unit), "about", text_json(figure->about), "group",
		groups[figure->group], "base", number_json(welch->means[0]), "other",
		number_json(welch->means[1]), "difference", number_json(welch->difference),
		"change", number_json(welch->difference == 0 ? 0 : welch->difference / base), "low",
		number_json(welch->low / base), "high", number_json(welch->high / base), "p",
		number_json(welch->p), "q", number_json(entry->q), "verdict",
		!(entry->q < SIGNIFICANCE)                  ? "unclear"
		: (welch->difference > 0) == more_is_better ? "better"
							    : "worse",
		"better", more_is_better ? "max" : "min", "notable", is_notable(entry, is_tested));
}

static json_t *values_json(const struct numbers *values)
{
	json_t *json = json_array();

	ARRAY_EACH (value, *values)
		json_array_append_new(json, number_json(*value));
	return json;
}

static json_t *goal_json(const struct comparison *comparison, const struct entry *goal,
			 bool is_tested)
{
	const struct welch *welch = &goal->welch;
	double sought = fmax(fabs(welch->difference), CHANGE_SOUGHT_LEAST * fabs(welch->means[0]));
	json_t *json = entry_json(goal, comparison->goal.is_max, is_tested);
	size_t needed = welch_count_needed(welch, sought);

	json_object_update_new(
		json,
		json_pack("{so so so so}", "base_values", values_json(&goal->values[GROUP_BASE]),
			  "other_values", values_json(&goal->values[GROUP_OTHER]), "runs_needed",
			  number_json(needed > 0 ? (double)needed : NAN), "change_sought",
			  number_json(sought / fabs(welch->means[0]))));
	return json;
}

json_t *comparison_json(struct comparison *comparison)
{
	bool is_tested = json_array_size(comparison->runs[GROUP_BASE]) > 1 &&
			 json_array_size(comparison->runs[GROUP_OTHER]) > 1;
	json_t *columns = json_array(), *json;
	const struct entry *goal = find_goal(comparison);

	test_entries(comparison, goal);
	json = json_pack(
		"{so? so sb so}", "goal", goal ? goal_json(comparison, goal, is_tested) : NULL,
		"columns", columns, "tested", is_tested, "setup",
		setups_compare(comparison->setups[GROUP_BASE], comparison->setups[GROUP_OTHER]));
	for (enum group group = 0; group < GROUPS; group++)
		json_object_set_new(json, group == GROUP_BASE ? "base" : "other",
				    json_pack("{so sO sO}", "name",
					      text_json(comparison->names[group]), "runs",
					      comparison->runs[group], "left_out",
					      comparison->left_out[group]));
	if (comparison->entries.count > 0)
		qsort_r(comparison->entries.at, comparison->entries.count, sizeof(struct entry),
			by_interest, &is_tested);
	map_free(&comparison->places);
	ARRAY_EACH (entry, comparison->entries) {
		bool is_goal = strcmp(entry->figure.column, comparison->goal.column) == 0;

		if (is_in_both(entry) && !is_named_goal(comparison, entry))
			json_array_append_new(columns,
					      entry_json(entry,
							 is_goal ? comparison->goal.is_max
								 : entry->figure.more_is_better,
							 is_tested));
	}
	verdict_add(json);
	return json;
}
