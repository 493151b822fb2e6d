#include "analysis/compare/criteria.h"

#include <errno.h>

#include "analysis/statistics/student.h"
#include "base/log.h"

#define MARGIN_DEFAULT 0.02

/* As a share; NAN unless it is a percentage. */
static double read_percent(const char *text)
{
	char *end;
	double percent = strtod(text, &end);

	return end > text && isfinite(percent) && percent >= 0 && (!*end || strcmp(end, "%") == 0)
		       ? percent / 100
		       : NAN;
}

/* A column's own name may have a = in it. */
static const char *percent_of(const char *threshold)
{
	return strrchr(threshold, '=') ? strrchr(threshold, '=') + 1 : threshold;
}

/* For the caller to free; "" where the threshold is for every goal. */
static char *goal_of(const char *threshold)
{
	const char *column = dataset_goal_column(threshold), *percent = percent_of(column);

	return xstrndup(column, percent > column ? (size_t)(percent - column) - 1 : 0);
}

/* The first that is for this goal alone, or with "" for all; NULL if there is none. */
static const char *find_threshold(const struct criteria *criteria, const char *column)
{
	for (size_t i = 0; i < criteria->thresholds.count; i++) {
		AUTO_FREE char *goal = goal_of(criteria->thresholds.items[i]);

		if (strcmp(goal, column) == 0)
			return criteria->thresholds.items[i];
	}
	return NULL;
}

static int check_percent(const char *option, const char *text)
{
	if (!isnan(read_percent(text)))
		return 0;
	return log_fail(-EINVAL, "%s: '%s' is not a percentage such as 3%% or 2.5%%", option, text);
}

int criteria_check(const struct criteria *criteria)
{
	for (size_t i = 0; i < criteria->thresholds.count; i++) {
		const char *threshold = criteria->thresholds.items[i];
		AUTO_FREE char *goal = goal_of(threshold);

		if (check_percent("--fail-above", percent_of(threshold)) < 0)
			return -EINVAL;
		if (find_threshold(criteria, goal) != threshold)
			return log_fail(
				-EINVAL,
				"--fail-above: %s and %s are for the same goal; give each its "
				"own, as in --fail-above cpu_s=5%%",
				find_threshold(criteria, goal), threshold);
	}
	return criteria->margin ? check_percent("--margin", criteria->margin) : 0;
}

int criteria_check_goals(const struct criteria *criteria, const struct dataset *dataset)
{
	for (size_t i = 0; i < criteria->thresholds.count; i++) {
		AUTO_FREE char *goal = goal_of(criteria->thresholds.items[i]);

		if (*goal && !dataset_find_goal(dataset, goal))
			return log_fail(-EINVAL, "--fail-above: %s is not a goal; add --goal %s",
					goal, goal);
	}
	return 0;
}

double criteria_alpha(const struct dataset *dataset)
{
	return dataset->alpha > 0 ? fmin(dataset->alpha, SIGNIFICANCE) : SIGNIFICANCE;
}

struct standard criteria_standard(const struct criteria *criteria, const struct dataset *dataset,
				  const struct goal *goal)
{
	const char *text = find_threshold(criteria, goal->column) ?: find_threshold(criteria, "");
	double threshold = text ? read_percent(percent_of(text)) : NAN;
	double cases = (double)dataset->cases.count;

	/* Bonferroni's correction, unlike Holm's, gives intervals that agree with the verdicts. */
	return (struct standard){
		goal->is_max, criteria_alpha(dataset) / fmax(cases * (cases - 1) / 2, 1),
		criteria->margin ? read_percent(criteria->margin) : fmin(MARGIN_DEFAULT, threshold),
		threshold};
}
