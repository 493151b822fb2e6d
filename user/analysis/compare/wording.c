#include "analysis/compare/wording.h"

#include "analysis/statistics/functions.h"
#include "analysis/statistics/student.h"
#include "quantity/quantity.h"
#include "read/source/runs.h"

/* Past this, more rounds are no practical advice. */
#define RUNS_ADVISED_MOST 200
#define DISTURBED_NAMED 8
#define TOO_STEADY "the load was too steady to show whether the work runs to a deadline"

/* exp/on and exp/off are on and off, where that tells them apart. */
const char **wording_labels(struct dataset *dataset, const struct counted_cases *cases)
{
	const char **labels = xcalloc(cases->count, sizeof(*labels));
	bool are_plain = true;

	for (size_t i = 0; i < cases->count; i++) {
		labels[i] = dataset_keep(dataset, path_last_part(cases->at[i].name));
		are_plain &= labels[i][strspn(labels[i], "0123456789.")] != '\0';
		for (size_t j = 0; j < i; j++)
			are_plain &= strcmp(labels[i], labels[j]) != 0;
	}
	for (size_t i = 0; i < cases->count && !are_plain; i++)
		labels[i] = cases->at[i].name;
	return labels;
}

char *wording_interval(const struct shift *shift, struct interval interval, const char *unit)
{
	if (isnan(interval.low))
		return xstrdup("");
	if (shift->is_ratio)
		return xasprintf("%s to %s", quantity_change(interval.low).text,
				 isinf(interval.high) ? "any"
						      : quantity_change(interval.high).text);
	return xasprintf("%s%s to %s%s", interval.low < 0 ? "-" : "+",
			 quantity(fabs(interval.low), unit).text, interval.high < 0 ? "-" : "+",
			 quantity(fabs(interval.high), unit).text);
}

char *wording_cause(const struct cause *cause)
{
	AUTO_FREE char *program =
		cause->base_program
			? xasprintf("%s (in place of %s)", cause->what.program, cause->base_program)
			: xstrdup(cause->what.program);
	struct path_share what = cause->what;
	struct buffer text = {0};

	what.program = program;
	path_share_describe(&what, &text);
	if (cause->function) {
		buffer_add_text(&text,
				fabs(cause->function->shift.estimate) < 0.75 * fabs(what.seconds)
					? ", partly in "
					: ", in ");
		function_describe(cause->function->name, &text);
	}
	return buffer_take(&text);
}

static char *describe_change(const struct judged_goal *goal)
{
	const char *column = goal->figure->column;
	double share = shift_share(&goal->judgement.shift);

	if (share == 0)
		return xasprintf("%s is unchanged", column);
	if (!isfinite(share))
		return xasprintf(
			"%s went from 0 to %s", column,
			quantity(goal->judgement.shift.centres[OTHER], goal->figure->unit).text);
	return xasprintf("%s is %s %s%s", column, quantity_change(fabs(share)).text + 1,
			 share > 0 ? "higher" : "lower",
			 goal->is_corrected ? ", not counting time lost to other processes" : "");
}

static char *describe_absence(const struct comparison *comparison, const struct judged_goal *goal)
{
	const struct counted_case *lacking =
		comparison->cases[goal->matched.trials[BASE].count > 0 ? OTHER : BASE];

	if (lacking->trials.count == 0)
		return xasprintf("%s has no run to compare; %s is left out, since %s",
				 lacking->name, lacking->left_out.at[0].run,
				 lacking->left_out.at[0].why);
	return xasprintf("no run of %s has a result for %s that can be compared", lacking->name,
			 goal->figure->column);
}

static char *describe_failures(const struct comparison *comparison)
{
	return xasprintf("%.3g%% of the operations failed in %s, and %.3g%% in %s",
			 100 * comparison->cases[OTHER]->failed_share, comparison->labels[OTHER],
			 100 * comparison->cases[BASE]->failed_share, comparison->labels[BASE]);
}

static char *headline(const struct comparison *comparison, const struct judged_goal *goal)
{
	const char *base = comparison->labels[BASE], *other = comparison->labels[OTHER];
	const struct judgement *judgement = &goal->judgement;
	AUTO_FREE char *change = describe_change(goal), *failures = describe_failures(comparison);

	if (judgement->verdict == VERDICT_SAME)
		return xasprintf("%s is the same as %s, within %g%%: %s.", other, base,
				 100 * goal->standard.margin, change);
	if (judgement->verdict != VERDICT_UNCLEAR)
		return xasprintf("%s is %s than %s: %s.", other, verdict_names[judgement->verdict],
				 base, change);
	if (goal->is_flattered)
		return xasprintf("%s can't be judged against %s: %s, but %s.", other, base, change,
				 failures);
	if (goal->is_blended)
		return xasprintf("The runs are too short to tell whether %s is better than %s: %s, "
				 "but up to %.0f%% of that is of the time around them.",
				 other, base, change, 100 * fmin(goal->figure->foreign, 1));
	if (goal->is_confounded)
		return xasprintf(
			"%s and %s were measured under different disturbance: %s, which may "
			"be the work of other processes.",
			base, other, change);
	if (isnan(judgement->shift.error))
		return xasprintf("Too few runs to tell whether %s is better than %s: %s.", other,
				 base, change);
	if (judgement->has_bad_tail)
		return xasprintf("%s has more bad runs than %s, though in a typical run %s.", other,
				 base, change);
	return xasprintf("No clear difference between %s and %s: %s%s.", base, other, change,
			 judgement->shift.estimate == 0 ? "" : ", which may be chance");
}

/* A verdict from the survivors must not look like one from all the trials. */
static const char *word_verdict(struct dataset *dataset, const struct comparison *comparison,
				const struct judged_goal *goal)
{
	size_t left_out = comparison_count_left_out(comparison);
	AUTO_FREE char *text =
		(goal_is_compared(goal) ? headline : describe_absence)(comparison, goal);

	if (!goal_is_compared(goal))
		return KEPT_TEXT(dataset, "No verdict: %s.", text);
	if (left_out == 0)
		return KEPT_TEXT(dataset, "%s", text);
	return KEPT_TEXT(dataset, "%s This leaves out %zu of %zu runs.", text, left_out,
			 left_out + comparison->cases[BASE]->trials.count +
				 comparison->cases[OTHER]->trials.count);
}

/* To add runs until the result is significant would make false verdicts. */
static char *advise(const struct judged_goal *goal)
{
	if (goal->is_flattered)
		return xstrdup("Mend the cause of the failures, and run a fresh experiment.");
	if (goal->is_blended)
		return xstrdup("Use a longer workload, a shorter --interval, or a source that is "
			       "read at its edges.");
	if (goal->is_confounded)
		return xasprintf("Measure again on a quieter machine%s.",
				 goal->judgement.shift.is_paired
					 ? ""
					 : ", or in rounds with lockstep trials");
	if (isnan(goal->judgement.shift.error))
		return xasprintf("Use lockstep trials, with %d rounds or more.",
				 TRIMMED_COUNT_LEAST);
	if (goal->judgement.has_bad_tail)
		return xstrdup("Find out what happened in the worst runs.");
	if (goal->runs_needed == 0 || goal->runs_needed > RUNS_ADVISED_MOST)
		return xasprintf("No practical number of rounds would settle %s: make the runs "
				 "steadier or longer, or allow a wider %s.",
				 goal->figure->column,
				 goal->judgement.gate == GATE_UNDECIDED ? "--fail-above"
									: "--margin");
	return xasprintf(
		"To see a change of %s in %s, run a fresh experiment with --repeat %zu, in a "
		"new directory; extending this one until it decides makes false verdicts.",
		quantity_change(goal->change_sought).text + 1, goal->figure->column,
		goal->runs_needed);
}

static char *describe_obstacle(const struct correction *correction)
{
	static const char *const reasons[] = {
		[OBSTACLE_NONE] = "only wall_s can be",
		[OBSTACLE_NO_PATH] = "some runs have several hosts, or no critical path",
		[OBSTACLE_FEW_RUNS] = "it takes three runs of each case",
		[OBSTACLE_DEADLINE] = "the work seems to run to a deadline",
		[OBSTACLE_COMPETED] = "the workload's own threads competed for the CPUs",
		[OBSTACLE_THROTTLED] = "the workload was held to a CPU quota",
		[OBSTACLE_FOLLOWS] =
			"works more during one case, round after round, so that case causes it",
		[OBSTACLE_UNEVEN] = "worked more during one group, which may have caused that",
	};

	if (!correction->follower)
		return xstrdup(reasons[correction->obstacle]);
	return xasprintf("%s %s", *correction->follower ? correction->follower : "another process",
			 reasons[correction->obstacle]);
}

static char *explain_undecided(const struct comparison *comparison, const struct judged_goal *goal)
{
	const struct judgement *judgement = &goal->judgement;
	AUTO_FREE char *advice = advise(goal),
		       *obstacle = describe_obstacle(&comparison->correction);
	AUTO_FREE char *failures = describe_failures(comparison);
	AUTO_FREE char *interval =
		wording_interval(&judgement->shift, judgement->interval, goal->figure->unit);

	if (comparison_count_left_out(comparison) > 0)
		return xstrdup("some runs failed or lack a goal, and the others can't speak for "
			       "them. Mend the cause, and run a fresh experiment.");
	if (!goal_is_compared(goal))
		return xstrdup("one case lacks it. See that both print it, in the same unit.");
	if (goal->is_flattered)
		return xasprintf("%s. %s", failures, advice);
	if (goal->is_confounded)
		return xasprintf(
			"%s lost %.0f%% of its time to other processes and %s %.0f%%, and that "
			"can't be corrected, since %s. %s",
			comparison->labels[BASE],
			100 * disturbance_mean_share(comparison->cases[BASE]),
			comparison->labels[OTHER],
			100 * disturbance_mean_share(comparison->cases[OTHER]),
			goal->is_corrected ? TOO_STEADY : obstacle, advice);
	if (!*interval)
		return xasprintf("there are too few runs. %s", advice);
	if (judgement->has_bad_tail)
		return xasprintf("a typical run is not, but the mean of all the runs is. %s",
				 advice);
	return xasprintf("the change may be anywhere from %s. %s", interval, advice);
}

static const char *word_gate(struct dataset *dataset, const struct comparison *comparison,
			     const struct judged_goal *goal)
{
	AUTO_FREE char *loss = xasprintf("worse by more than %g%% in %s",
					 100 * goal->standard.threshold, comparison->labels[OTHER]);
	const char *column = goal->figure->column;

	switch (goal->judgement.gate) {
	case GATE_PASSED:
		return KEPT_TEXT(dataset, "The gate passes: %s is not %s.", column, loss);
	case GATE_FAILED:
		return KEPT_TEXT(dataset, "The gate fails: %s is %s.", column, loss);
	case GATE_UNDECIDED:
		return KEPT_TEXT(
			dataset, "The gate can't tell whether %s is %s: %s", column, loss,
			(char *)dataset_keep(dataset, explain_undecided(comparison, goal)));
	default:
		return NULL;
	}
}

#define NOTE(...) ARRAY_ADD(comparison->notes, KEPT_TEXT(dataset, __VA_ARGS__))

static void note_design(struct dataset *dataset, struct comparison *comparison,
			const struct judged_goal *goal)
{
	const struct samples *samples = &goal->matched.samples;
	size_t count = goal->judgement.shift.count;
	size_t runs =
		comparison->cases[BASE]->trials.count + comparison->cases[OTHER]->trials.count;

	if (count < 2)
		return;
	if (!samples->is_paired)
		NOTE("From %zu and %zu runs that were not made in rounds, so any drift of the "
		     "machine "
		     "between them counts as a change.",
		     samples->of[BASE].count, samples->of[OTHER].count);
	else if (runs == 2 * count)
		NOTE("From %zu rounds, compared round by round.", count);
	else
		NOTE("From the %zu rounds that both cases have, compared round by round.", count);
	if (criteria_alpha(dataset) < SIGNIFICANCE)
		NOTE("The experiment could stop as soon as it knew. Its intervals are widened for "
		     "that, so that they still hold with 95%% confidence.");
}

/* Returns how many doubts the notes have answered. */
static size_t note_disturbance(struct dataset *dataset, struct comparison *comparison)
{
	AUTO_FREE char *obstacle = describe_obstacle(&comparison->correction);
	AUTO_BUFFER struct buffer runs = {0};
	bool has_raw_goal = false;
	size_t count = 0;

	ARRAY_EACH (goal, comparison->goals)
		has_raw_goal |= !goal->is_corrected && disturbance_bears_on(goal->figure);
	if (comparison->correction.is_applied)
		NOTE("Other processes took %.0f%% of the wall time from %s and %.0f%% from %s, by "
		     "keeping them off a CPU. The verdict on wall_s leaves that out. It can't "
		     "leave "
		     "out what they did to a shared cache, core or disk.",
		     100 * disturbance_mean_share(comparison->cases[BASE]),
		     comparison->labels[BASE],
		     100 * disturbance_mean_share(comparison->cases[OTHER]),
		     comparison->labels[OTHER]);
	for (int of = BASE; of <= OTHER; of++) {
		const struct counted_case *counted = comparison->cases[of];

		for (size_t i = 0; i < counted->trials.count; i++)
			if (path_is_disturbed(&counted->disturbances[i].path) &&
			    count++ < DISTURBED_NAMED)
				buffer_printf(&runs, "%s%s (%.0f%%)", count > 1 ? ", " : "",
					      counted->trials.at[i]->hosts.at[0]->path,
					      100 * counted->disturbances[i].share);
	}
	if (count > DISTURBED_NAMED)
		buffer_printf(&runs, " and %zu more", count - DISTURBED_NAMED);
	if (has_raw_goal && count > 0)
		NOTE("Other processes took time from %s. That is not corrected, since %s.",
		     runs.data, obstacle);
	return has_raw_goal || comparison->correction.is_applied ? count : 0;
}

static void note_outliers(struct dataset *dataset, struct comparison *comparison)
{
	AUTO_BUFFER struct buffer list = {0};

	ARRAY_EACH (outlier, comparison->outliers)
		buffer_printf(&list, "%s%s has %s %s, against a median of %s",
			      list.size ? "; " : "", outlier->run, outlier->goal->column,
			      quantity(outlier->value, outlier->goal->unit).text,
			      quantity(outlier->median, outlier->goal->unit).text);
	if (list.size > 0)
		NOTE("Outlier%s: %s. %s", comparison->outliers.count > 1 ? "s" : "", list.data,
		     comparison->goals.at[0].judgement.shift.count < TRIMMED_COUNT_LEAST
			     ? "With so few runs, every one counts in full."
			     : "The verdict is about a typical run.");
}

/* A benchmark that runs for a fixed time has the same wall time however well it does. */
static void suggest_goal(struct dataset *dataset, struct comparison *comparison)
{
	if (dataset->throughput && dataset->goals.count == 1 &&
	    strcmp(dataset->goal.column, "wall_s") == 0)
		NOTE("To judge by throughput instead, add --goal max:%s.", dataset->throughput);
}

void wording_add(struct dataset *dataset, struct comparison *comparison)
{
	size_t answered;

	note_design(dataset, comparison, &comparison->goals.at[0]);
	answered = note_disturbance(dataset, comparison);
	ARRAY_EACH (goal, comparison->goals) {
		goal->text = word_verdict(dataset, comparison, goal);
		goal->gate_text = word_gate(dataset, comparison, goal);
		if (goal_is_compared(goal) && goal->judgement.verdict == VERDICT_UNCLEAR &&
		    goal->judgement.gate == GATE_NONE)
			ARRAY_ADD(comparison->notes, dataset_keep(dataset, advise(goal)));
	}
	note_outliers(dataset, comparison);
	for (int of = BASE; of <= OTHER; of++)
		ARRAY_EACH (each, comparison->cases[of]->left_out)
			NOTE("%s is left out, since %s.", each->run, each->why);
	if (comparison->trust.doubts.count > answered)
		ARRAY_ADD(comparison->notes, comparison->trust.text);
	suggest_goal(dataset, comparison);
	dataset_keep(dataset, comparison->notes.at);
}
