#include "analysis/compare/comparison.h"

#include "analysis/compare/wording.h"
#include "analysis/statistics/functions.h"
#include "analysis/statistics/outliers.h"
#include "analysis/statistics/student.h"
#include "dataset/goal.h"

static void add_outliers(struct comparison *comparison, const struct judged_goal *goal)
{
	const struct samples *samples = &goal->matched.samples;
	bool *is_outlier[2];

	for (int of = BASE; of <= OTHER; of++)
		is_outlier[of] = xcalloc(samples->of[of].count + 1, sizeof(bool));
	outliers_find(samples, is_outlier);
	for (int of = BASE; of <= OTHER; of++)
		for (size_t i = 0; i < samples->of[of].count; i++)
			if (is_outlier[of][i])
				ARRAY_ADD(comparison->outliers,
					  {goal->matched.trials[of].at[i]->hosts.at[0]->path,
					   goal->figure, samples->of[of].at[i],
					   median_of(&samples->of[of])});
	FREE_ALL(is_outlier[BASE], is_outlier[OTHER]);
}

/* How small a change a fresh experiment must see, to settle what this one left open. */
static double find_change_sought(const struct judged_goal *goal)
{
	const struct standard *standard = &goal->standard;
	double share = shift_share(&goal->judgement.shift);
	double loss = standard->more_is_better ? -share : share;

	if (goal->judgement.gate != GATE_UNDECIDED || loss > standard->threshold)
		return fabs(share) > standard->margin ? share : standard->margin;
	/* A small change that may be chance says little, so plan for cases that are equal. */
	if (goal->judgement.verdict == VERDICT_UNCLEAR && fabs(loss) <= standard->threshold)
		return standard->threshold;
	return standard->threshold - loss;
}

static void plan_experiment(const struct dataset *dataset, struct judged_goal *goal)
{
	const struct shift *shift = &goal->judgement.shift;
	double sought = find_change_sought(goal);

	goal->change_sought = fabs(sought);
	/* A fixed number of rounds spends nothing on looks. */
	goal->runs_needed = shift_count_needed(
		shift, sought, goal->standard.alpha * SIGNIFICANCE / criteria_alpha(dataset));
	/* As many as these have just proved too few. */
	if (goal->runs_needed > 0 && goal->runs_needed <= shift->count)
		goal->runs_needed = 2 * shift->count;
}

/* `value` gives each trial's. The caller frees the result. */
static struct matched match_by(const struct comparison *comparison, const struct judged_goal *goal,
			       double (*value)(const struct judged_goal *goal, double judged,
					       const struct disturbance *disturbance))
{
	struct matched matched;
	double *values[2];

	for (int of = BASE; of <= OTHER; of++) {
		const struct counted_case *counted = comparison->cases[of];

		values[of] = xcalloc(counted->trials.count + 1, sizeof(double));
		for (size_t i = 0; i < counted->trials.count; i++)
			values[of][i] = value(goal, goal->values[of][i], &counted->disturbances[i]);
	}
	matched = cases_match(comparison->cases, values);
	FREE_ALL(values[BASE], values[OTHER]);
	return matched;
}

static double wall_time(const struct judged_goal *goal, double judged,
			const struct disturbance *disturbance)
{
	(void)goal;
	(void)judged;
	return disturbance->wall_s;
}

static double as_if_alone(const struct judged_goal *goal, double judged,
			  const struct disturbance *disturbance)
{
	double kept = isnan(disturbance->share) ? 1 : 1 - disturbance->share;

	return figure_is_throughput(goal->figure) ? judged / kept : judged * kept;
}

/*
 * Where the cases lost different shares, and it is not known whether to correct for that, an
 * outcome stands only if it is the same either way.
 */
static void weigh_disturbance(const struct comparison *comparison, struct judged_goal *goal)
{
	struct judgement *judgement = &goal->judgement, other;
	struct matched matched;

	goal->is_corrected = comparison->correction.is_applied && figure_is_wall_time(goal->figure);
	if (!goal->is_corrected &&
	    (comparison->correction.obstacle == OBSTACLE_FOLLOWS ||
	     !disturbance_bears_on(goal->figure) || !disturbance_differs(comparison->cases)))
		return;
	matched = match_by(comparison, goal, goal->is_corrected ? wall_time : as_if_alone);
	other = verdict_judge(&matched.samples, &goal->standard);
	matched_free(&matched);
	if (goal->is_corrected) {
		goal->raw = other;
		if (!comparison->correction.is_unproven || !disturbance_differs(comparison->cases))
			return;
	}
	if (judgement->verdict != VERDICT_UNCLEAR && other.verdict != judgement->verdict) {
		judgement->verdict = VERDICT_UNCLEAR;
		goal->is_confounded = true;
	}
	if (judgement->gate != GATE_UNDECIDED && other.gate != judgement->gate) {
		judgement->gate = GATE_UNDECIDED;
		goal->is_confounded = true;
	}
	/* Outside rounds, more runs would not mend it. */
	goal->is_confounded |=
		!judgement->shift.is_paired &&
		(judgement->verdict == VERDICT_UNCLEAR || judgement->gate == GATE_UNDECIDED);
}

/* A server that answers with errors answers quickly, so it may only lose by them. */
static void weigh_failures(const struct comparison *comparison, struct judged_goal *goal)
{
	struct judgement *judgement = &goal->judgement;
	double more =
		comparison->cases[OTHER]->failed_share - comparison->cases[BASE]->failed_share;

	if (fabs(more) <= FAILED_SHARE_LEAST)
		return;
	if (judgement->verdict != (more > 0 ? VERDICT_WORSE : VERDICT_BETTER)) {
		judgement->verdict = VERDICT_UNCLEAR;
		goal->is_flattered = true;
	}
	if (judgement->gate == (more > 0 ? GATE_PASSED : GATE_FAILED)) {
		judgement->gate = GATE_UNDECIDED;
		goal->is_flattered = true;
	}
}

static void judge_goal(struct dataset *dataset, struct comparison *comparison,
		       struct judged_goal *goal)
{
	struct judgement *judgement = &goal->judgement;

	goal->matched = cases_match(comparison->cases, goal->values);
	for (int of = BASE; of <= OTHER; of++) {
		dataset_keep(dataset, goal->matched.samples.of[of].at);
		dataset_keep(dataset, goal->matched.trials[of].at);
	}
	*judgement = verdict_judge(&goal->matched.samples, &goal->standard);
	weigh_disturbance(comparison, goal);
	weigh_failures(comparison, goal);
	goal->is_blended = figure_is_too_blended(goal->figure, &judgement->shift);
	if (goal->is_blended) {
		judgement->verdict = VERDICT_UNCLEAR;
		judgement->gate = judgement->gate == GATE_NONE ? GATE_NONE : GATE_UNDECIDED;
	}
	if (judgement->verdict == VERDICT_UNCLEAR || judgement->gate == GATE_UNDECIDED)
		plan_experiment(dataset, goal);
	/* The trials that failed may be the very ones that the change harms. */
	if (judgement->gate == GATE_PASSED && comparison_count_left_out(comparison) > 0)
		judgement->gate = GATE_UNDECIDED;
	if (judgement->gate > comparison->gate)
		comparison->gate = judgement->gate;
	add_outliers(comparison, goal);
}

static struct trust find_trust(struct dataset *dataset, const struct counted_case *const cases[2])
{
	ARRAY(const struct trial *) trials = {0};
	struct trust trust = {0};

	for (int of = BASE; of <= OTHER; of++)
		ARRAY_EACH (trial, cases[of]->trials)
			ARRAY_ADD(trials, *trial);
	if (trials.count > 0)
		trust = trust_of_trials(dataset, trials.at, trials.count);
	free(trials.at);
	return trust;
}

/* Of the first goal that is a throughput or the wall time; if none is, of the wall time. */
static void explain(struct dataset *dataset, struct comparison *comparison)
{
	const struct judged_goal *goal = NULL;
	struct matched times = match_by(comparison, comparison->goals.at, wall_time);

	ARRAY_EACH (each, comparison->goals)
		if (!goal &&
		    (figure_is_wall_time(each->figure) || figure_is_throughput(each->figure)))
			goal = each;
	comparison->explained = goal;
	comparison->causes = causes_find(
		dataset,
		&(struct cause_question){
			comparison->cases, goal ? &goal->matched : &times,
			goal && figure_is_throughput(goal->figure) ? goal->figure : NULL,
			goal && goal->is_corrected, comparison->goals.at[0].standard.alpha});
	matched_free(&times);
}

static struct comparison judge(struct dataset *dataset, const struct counted_cases *cases,
			       const struct counted_case *base, const struct counted_case *other,
			       const struct criteria *criteria)
{
	struct comparison comparison = {.cases = {base, other}, .correction = cases->correction};

	for (size_t i = 0; i < dataset->goals.count; i++)
		judge_goal(dataset, &comparison,
			   ARRAY_ADD(comparison.goals,
				     {&cases->goals[i],
				      criteria_standard(criteria, dataset, &dataset->goals.at[i]),
				      .values = {base->goals[i], other->goals[i]}}));
	dataset_keep(dataset, comparison.goals.at);
	dataset_keep(dataset, comparison.outliers.at);
	return comparison;
}

static struct rankings rank(struct dataset *dataset, const struct counted_cases *cases,
			    const char *const *labels, const struct criteria *criteria)
{
	size_t square = cases->count * cases->count;
	AUTO_FREE bool *wins = xcalloc(dataset->goals.count * square, sizeof(*wins));
	struct rankings rankings = {0};

	for (size_t base = 0; base < cases->count; base++) {
		for (size_t other = base + 1; other < cases->count; other++) {
			struct comparison pair = judge(dataset, cases, &cases->at[base],
						       &cases->at[other], criteria);

			for (size_t i = 0; i < pair.goals.count; i++) {
				enum verdict verdict = pair.goals.at[i].judgement.verdict;

				wins[i * square + other * cases->count + base] =
					verdict == VERDICT_BETTER;
				wins[i * square + base * cases->count + other] =
					verdict == VERDICT_WORSE;
			}
		}
	}
	for (size_t i = 0; i < dataset->goals.count; i++)
		ARRAY_ADD(rankings, ranking_make(dataset, cases, labels, i, &wins[i * square]));
	dataset_keep(dataset, rankings.at);
	return rankings;
}

struct comparisons comparisons_make(struct dataset *dataset, const struct counted_cases *cases,
				    const struct criteria *criteria)
{
	AUTO_FREE const char **labels = wording_labels(dataset, cases);
	struct comparisons comparisons = {.rankings = rank(dataset, cases, labels, criteria)};

	for (size_t i = 1; i < cases->count; i++) {
		struct comparison *comparison = ARRAY_ADD(
			comparisons, judge(dataset, cases, cases->at, &cases->at[i], criteria));

		comparison->labels[BASE] = labels[0];
		comparison->labels[OTHER] = labels[i];
		explain(dataset, comparison);
		comparison->changes = changes_find(dataset, comparison->cases);
		comparison->setups = setups_compare(dataset, comparison->cases);
		comparison->trust = find_trust(dataset, comparison->cases);
		wording_add(dataset, comparison);
	}
	dataset_keep(dataset, comparisons.at);
	return comparisons;
}

bool comparison_has_change(const struct comparison *comparison)
{
	const struct judged_goal *goal = comparison->explained;
	struct interval whole = comparison->causes.whole.interval;

	if (!goal)
		return whole.low > 0 || whole.high < 0;
	return goal->judgement.verdict == VERDICT_BETTER ||
	       goal->judgement.verdict == VERDICT_WORSE || goal->judgement.gate == GATE_FAILED;
}

/* Samples tell a function's time less exactly than the clock tells the whole. */
static bool awaits_function(struct dataset *dataset, struct comparison *comparison)
{
	const struct counted_case *base = comparison->cases[BASE];

	if (comparison->goals.count == 0 || base->trials.count == 0 ||
	    !trial_has_stacks(base->trials.at[0]))
		return false;
	explain(dataset, comparison);
	return comparison_has_change(comparison) && comparison->causes.awaits_function;
}

static enum progress progress_of(const struct comparison *comparison,
				 const struct judged_goal *goal, bool has_gate)
{
	const struct judgement *judgement = &goal->judgement;

	if (isnan(judgement->shift.error) || goal->is_blended || goal->is_flattered)
		return PROGRESS_STUCK;
	if (judgement->verdict == VERDICT_UNCLEAR)
		return PROGRESS_OPEN;
	if (!has_gate || judgement->gate != GATE_UNDECIDED)
		return PROGRESS_DECIDED;
	return comparison_count_left_out(comparison) > 0 ? PROGRESS_STUCK : PROGRESS_OPEN;
}

enum progress comparisons_progress(struct dataset *dataset, const struct counted_cases *cases,
				   const struct criteria *criteria)
{
	enum progress progress = PROGRESS_DECIDED;

	for (size_t base = 0; base < (cases->at[0].params.count > 0 ? cases->count : 1); base++) {
		for (size_t other = base + 1; other < cases->count && progress != PROGRESS_OPEN;
		     other++) {
			struct comparison pair = judge(dataset, cases, &cases->at[base],
						       &cases->at[other], criteria);

			ARRAY_EACH (goal, pair.goals) {
				enum progress own = progress_of(&pair, goal, base == 0);

				progress = own > progress ? own : progress;
			}
			if (progress == PROGRESS_DECIDED && base == 0 &&
			    awaits_function(dataset, &pair))
				progress = PROGRESS_OPEN;
		}
	}
	return progress;
}
