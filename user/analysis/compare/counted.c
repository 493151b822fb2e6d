#include "analysis/compare/counted.h"

#include "dataset/goal.h"

/* With fewer whole rounds, a test of all the runs does better. */
#define PAIRS_LEAST 3

/* How the trials give a goal: as a benchmark's final result, if any does. */
static struct figure describe_goal(struct dataset *dataset, const struct goal *goal)
{
	struct figure first = {.column = goal->column, .unit = "", .value = NAN};
	double foreign = 0;

	ARRAY_EACH (trial, dataset->trials) {
		struct figure own;

		if ((*trial)->failed || first.is_result)
			continue;
		own = figures_find_goal(dataset, *trial, goal);
		if (!isnan(own.value) && (isnan(first.value) || own.is_result))
			first = own;
		foreign = fmax(foreign, own.foreign);
	}
	first.foreign = first.is_result ? 0 : foreign;
	first.more_is_better = goal->is_max;
	return first;
}

/* A benchmark that gave up may have printed its progress, which must not stand in for a result. */
static double value_of(struct dataset *dataset, const struct trial *trial, const struct goal *goal,
		       const struct figure *like)
{
	struct figure own = figures_find_goal(dataset, trial, goal);

	if (isnan(own.value))
		return figures_if_absent(dataset, trial, like);
	return own.is_result == like->is_result && strcmp(own.unit, like->unit) == 0 ? own.value
										     : NAN;
}

static void leave_out_failed(struct dataset *dataset, struct counted_case *counted,
			     const struct host *failed)
{
	AUTO_FREE char *why = outcome_why(&failed->outcome);

	ARRAY_ADD(counted->left_out,
		  {failed->path,
		   KEPT_TEXT(dataset, "%s %s",
			     failed->outcome.failure == FAILURE_UNFINISHED ? "the" : "its", why)});
}

static bool has_any(const double *values, size_t count)
{
	for (size_t i = 0; i < count; i++)
		if (!isnan(values[i]))
			return true;
	return false;
}

static void leave_out_lacking(struct dataset *dataset, struct counted_case *counted, size_t goal)
{
	size_t count = counted->trials.count;

	if (!has_any(counted->goals[goal], count))
		return;
	counted->trials.count = 0;
	for (size_t i = 0; i < count; i++) {
		if (isnan(counted->goals[goal][i])) {
			ARRAY_ADD(counted->left_out, {counted->trials.at[i]->hosts.at[0]->path,
						      KEPT_TEXT(dataset, "it has no result for %s",
								dataset->goals.at[goal].column)});
			continue;
		}
		for (size_t each = 0; each < dataset->goals.count; each++)
			counted->goals[each][counted->trials.count] = counted->goals[each][i];
		counted->trials.at[counted->trials.count++] = counted->trials.at[i];
	}
}

static struct counted_case count_case(struct dataset *dataset, const struct trial_case *of,
				      const struct figure *goals)
{
	struct counted_case counted = {
		of->path, .params = of->params,
		.goals = dataset_keep(dataset, xcalloc(dataset->goals.count, sizeof(double *)))};

	ARRAY_EACH (unread, of->unread)
		ARRAY_ADD(counted.left_out, *unread);
	ARRAY_EACH (trial, of->trials) {
		if ((*trial)->failed)
			leave_out_failed(dataset, &counted, (*trial)->failed);
		else
			ARRAY_ADD(counted.trials, *trial);
	}
	for (size_t goal = 0; goal < dataset->goals.count; goal++) {
		counted.goals[goal] =
			dataset_keep(dataset, xcalloc(of->trials.count, sizeof(double)));
		for (size_t i = 0; i < counted.trials.count; i++)
			counted.goals[goal][i] = value_of(dataset, counted.trials.at[i],
							  &dataset->goals.at[goal], &goals[goal]);
	}
	for (size_t goal = 0; goal < dataset->goals.count; goal++)
		leave_out_lacking(dataset, &counted, goal);
	counted.disturbances = dataset_keep(
		dataset, xcalloc(counted.trials.count + 1, sizeof(struct disturbance)));
	for (size_t i = 0; i < counted.trials.count; i++) {
		const struct trial *trial = counted.trials.at[i];

		counted.disturbances[i] = disturbance_of(dataset, trial);
		ARRAY_EACH (host, trial->hosts)
			counted.failed_share += host_failed_share(*host) /
						(double)(trial->hosts.count * counted.trials.count);
	}
	dataset_keep(dataset, counted.trials.at);
	dataset_keep(dataset, counted.left_out.at);
	return counted;
}

static void take_quiet_times(struct counted_cases *cases, size_t goal)
{
	ARRAY_EACH (counted, *cases)
		for (size_t i = 0; i < counted->trials.count; i++)
			counted->goals[goal][i] = counted->disturbances[i].quiet_s;
}

struct counted_cases cases_count(struct dataset *dataset)
{
	struct counted_cases cases = {
		.goals = dataset_keep(dataset,
				      xcalloc(dataset->goals.count, sizeof(struct figure)))};

	for (size_t i = 0; i < dataset->goals.count; i++)
		cases.goals[i] = describe_goal(dataset, &dataset->goals.at[i]);
	ARRAY_EACH (each, dataset->cases)
		ARRAY_ADD(cases, count_case(dataset, *each, cases.goals));
	dataset_keep(dataset, cases.at);
	cases.correction = correction_choose(dataset, &cases);
	for (size_t goal = 0; goal < dataset->goals.count && cases.correction.is_applied; goal++)
		if (figure_is_wall_time(&cases.goals[goal]))
			take_quiet_times(&cases, goal);
	return cases;
}

static bool share_round(const struct trial *one, const struct trial *other)
{
	return one->number == other->number && one->experiment && other->experiment &&
	       strcmp(one->experiment, other->experiment) == 0 &&
	       strcmp(one->case_name, other->case_name) != 0;
}

static void add_value(struct matched *matched, int of, const struct trial *trial, double value)
{
	ARRAY_ADD(matched->samples.of[of], value);
	ARRAY_ADD(matched->trials[of], trial);
}

static struct matched pair_up(const struct matched *all)
{
	struct matched pairs = {.samples.is_paired = true};

	for (size_t i = 0; i < all->trials[BASE].count; i++) {
		for (size_t j = 0; j < all->trials[OTHER].count; j++) {
			if (!share_round(all->trials[BASE].at[i], all->trials[OTHER].at[j]))
				continue;
			add_value(&pairs, BASE, all->trials[BASE].at[i],
				  all->samples.of[BASE].at[i]);
			add_value(&pairs, OTHER, all->trials[OTHER].at[j],
				  all->samples.of[OTHER].at[j]);
			break;
		}
	}
	return pairs;
}

struct matched cases_match(const struct counted_case *const cases[2], double *const values[2])
{
	struct matched all = {0}, pairs;
	size_t count;
	bool are_enough;

	for (int of = BASE; of <= OTHER; of++)
		for (size_t i = 0; i < cases[of]->trials.count; i++)
			if (!isnan(values[of][i]))
				add_value(&all, of, cases[of]->trials.at[i], values[of][i]);
	pairs = pair_up(&all);
	count = pairs.trials[BASE].count;
	are_enough = count >= PAIRS_LEAST || (count > 0 && count == all.trials[BASE].count &&
					      count == all.trials[OTHER].count);
	matched_free(are_enough ? &all : &pairs);
	return are_enough ? pairs : all;
}

void matched_free(struct matched *matched)
{
	for (int of = BASE; of <= OTHER; of++)
		FREE_ALL(matched->samples.of[of].at, matched->trials[of].at);
}
