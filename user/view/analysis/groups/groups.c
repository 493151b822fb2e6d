#include "view/analysis/groups/groups.h"

#include <errno.h>
#include <libgen.h>

#include "base/text.h"
#include "view/analysis/answer/answer.h"
#include "view/analysis/answer/comparison.h"
#include "view/analysis/answer/figures.h"
#include "view/analysis/load.h"
#include "view/extract/group.h"

/* What one source gave. */
struct source_runs {
	const char *name;
	size_t end; /* its runs are those of the analysis from the last source's end up to here */
	json_t *unread;
};

static json_t *left_out_json(const char *run, const char *why)
{
	return json_pack("{so so}", "run", text_json(run), "why", text_json(why));
}

/* An interrupted trial, or a host that died at the start, must not cost the whole report. */
static int load_source(struct source_runs *source, struct question *question,
		       struct analysis *analysis)
{
	AUTO_STRINGS struct strings runs = {0};
	size_t before = analysis->runs.count;
	int error = 0;

	group_list(source->name, &runs);
	for (size_t i = 0; i < runs.count && error != -E2BIG; i++) {
		error = analysis_load(analysis, runs.items[i], &question->selection);
		if (error == 0)
			continue;
		analysis_drop_run(analysis);
		json_array_append_new(source->unread,
				      left_out_json(runs.items[i], error == -ENODATA
									   ? "it has no rows"
									   : "it can't be read"));
	}
	source->end = analysis->runs.count;
	return source->end > before && error != -E2BIG ? 0 : error;
}

struct goal_value {
	const char *column;
	double value;
};

static void take_goal(void *context, const struct figure *figure)
{
	struct goal_value *goal = context;

	if (isnan(goal->value) && !figure->phase && strcmp(figure->column, goal->column) == 0)
		goal->value = figure->value;
}

static int by_goal(const void *a, const void *b)
{
	const struct group_trial *one = a, *other = b;

	if (isnan(one->goal) != isnan(other->goal))
		return isnan(one->goal) ? 1 : -1;
	return (one->goal > other->goal) - (one->goal < other->goal)
		       ?: one->side < other->side ? -1
						  : 1;
}

static void find_middle(struct trial_group *group, const struct analysis *analysis,
			struct goal goal)
{
	AUTO_FREE struct group_trial *sorted = xcalloc(group->trials.count, sizeof(*sorted));
	size_t known = 0;

	for (size_t i = 0; i < group->trials.count; i++) {
		struct goal_value found = {goal.column, NAN};

		if (analysis->side_count > 1)
			figures_of_side(analysis, group->trials.at[i].side, take_goal, &found);
		group->trials.at[i].goal = found.value;
		sorted[i] = group->trials.at[i];
		known += isnan(found.value) ? 0 : 1;
	}
	qsort(sorted, group->trials.count, sizeof(*sorted), by_goal);
	group->middle = sorted[((known ?: group->trials.count) - 1) / 2].side;
}

/* Returns whether it did, and adds why to `left_out`. */
static bool has_failed(const struct analysis *analysis, size_t side, json_t *left_out)
{
	SIDE_EACH (run, analysis, side) {
		AUTO_FREE char *why = run_why_it_failed(run);

		if (why) {
			json_array_append_new(left_out, left_out_json(run->name, why));
			return true;
		}
	}
	return false;
}

/* Where all failed, they are still shown, and the sentence on trust says what happened. */
static void leave_out_failed(struct trial_group *group, const struct analysis *analysis)
{
	json_auto_t *failed = json_array();
	size_t kept = 0;

	ARRAY_EACH (trial, group->trials)
		if (!has_failed(analysis, trial->side, failed))
			group->trials.at[kept++] = *trial;
	if (kept == 0)
		return;
	group->trials.count = kept;
	json_array_extend(group->left_out, failed);
}

/* Joined runs that were named one by one go by their directory, or else by their number. */
static char *name_group(const struct analysis *analysis, const struct analysis_run *first,
			const char *source)
{
	AUTO_FREE char *directory = xstrdup(first->name);
	size_t count = 0;

	SIDE_EACH (run, analysis, first->side)
		count++;
	if (count == 1 || strcmp(source, first->name) != 0)
		return xstrdup(source);
	return strcmp(dirname(directory), ".") != 0 && !strstr(source, "://")
		       ? xstrdup(directory)
		       : xasprintf("%s and %zu more", source, count - 1);
}

static void sort_sides(struct groups *groups, const struct analysis *analysis,
		       const struct source_runs *source, bool splits)
{
	struct trial_group *group = NULL;
	size_t sides = 0;

	/* Sides are numbered in the order of their first runs. */
	for (size_t i = 0; i < analysis->runs.count; i++) {
		const struct analysis_run *run = &analysis->runs.at[i];

		if (i == source->end) {
			source++;
			group = NULL;
		}
		if (run->side == sides) {
			if (!group || splits)
				group = ARRAY_ADD(*groups,
						  {name_group(analysis, run,
							      splits ? run->name : source->name),
						   .left_out = json_array()});
			ARRAY_ADD(group->trials, {sides++, run, NAN});
		}
		if (i + 1 == source->end && groups->count > 0)
			json_array_extend(groups->at[groups->count - 1].left_out, source->unread);
	}
}

static struct goal choose_goal(const struct analysis *analysis, struct goal goal)
{
	ARRAY_EACH (run, analysis->runs)
		if (!goal.column)
			goal = goal_of_benchmark(run);
	return goal.column ? goal : goal_read("min:wall_s");
}

int groups_load(struct groups *groups, struct question *question, const struct strings *sources,
		bool keeps_apart, struct analysis *analysis)
{
	AUTO_FREE struct source_runs *loaded = xcalloc(sources->count, sizeof(*loaded));
	int error = 0;

	for (size_t i = 0; i < sources->count && error == 0; i++) {
		loaded[i] = (struct source_runs){sources->items[i], .unread = json_array()};
		error = load_source(&loaded[i], question, analysis);
	}
	error = error ?: question_analyse(question, NULL, 0, keeps_apart, analysis);
	error = error ?: answer_check_goal(analysis, question->goal);
	if (error == 0) {
		groups->goal = choose_goal(analysis, question->goal);
		sort_sides(groups, analysis, loaded, keeps_apart && sources->count == 1);
	}
	ARRAY_EACH (group, *groups) {
		leave_out_failed(group, analysis);
		find_middle(group, analysis, groups->goal);
	}
	for (size_t i = 0; i < sources->count; i++)
		json_decref(loaded[i].unread);
	return error;
}

void groups_free(struct groups *groups)
{
	ARRAY_EACH (group, *groups) {
		free(group->name);
		free(group->trials.at);
		json_decref(group->left_out);
	}
	free(groups->at);
}
