#include "analysis/compare/changes.h"

#include "analysis/compare/across_hosts.h"
#include "analysis/compare/repeats.h"
#include "analysis/statistics/student.h"

/* A change that is certain but smaller than this is not worth a line. */
#define CHANGE_LEAST 0.01
/* With no test to go by, it must be this large. */
#define UNTESTED_CHANGE_LEAST 0.1

struct gathered {
	struct figure figure;
	double *values[2]; /* by trial; NAN where it gave none */
};

struct gathering {
	struct dataset *dataset;
	const struct counted_case *const *cases;
	ARRAY(struct gathered) figures;
	struct map places;
	int of; /* these two say which trial is being added */
	size_t trial;
};

static void start_figure(struct gathering *gathering, const struct figure *figure)
{
	struct gathered *gathered =
		ARRAY_ADD(gathering->figures, {.figure = figure_keep(gathering->dataset, figure)});

	for (int of = BASE; of <= OTHER; of++)
		gathered->values[of] =
			values_copy(&(struct values){0}, gathering->cases[of]->trials.count);
}

/* Values in different units can't be compared, so the unit is part of the key. */
static void take_figure(void *context, const struct figure *figure)
{
	struct gathering *gathering = context;
	AUTO_FREE char *key =
		xasprintf("%s\n%s\n%s", figure->phase ?: "", figure->column, figure->unit);
	struct gathered *gathered;
	size_t place;

	if (!figure->phase && dataset_find_goal(gathering->dataset, figure->column))
		return;
	place = map_place(&gathering->places, key, gathering->figures.count);
	if (place == gathering->figures.count)
		start_figure(gathering, figure);
	gathered = &gathering->figures.at[place];
	gathered->figure.is_zero_if_absent |= figure->is_zero_if_absent;
	gathered->figure.foreign = fmax(gathered->figure.foreign, figure->foreign);
	if (isnan(gathered->values[gathering->of][gathering->trial]))
		gathered->values[gathering->of][gathering->trial] = figure->value;
}

static void fill_absent(const struct gathering *gathering, struct gathered *gathered)
{
	for (int of = BASE; of <= OTHER; of++)
		for (size_t i = 0; i < gathering->cases[of]->trials.count; i++)
			if (isnan(gathered->values[of][i]))
				gathered->values[of][i] = figures_if_absent(
					gathering->dataset, gathering->cases[of]->trials.at[i],
					&gathered->figure);
}

/*
 * A figure whose values all lie close together can't be notable, and to test it would only drown
 * the others. This does not look at which case a value is of, so it does not favour any p.
 */
static bool could_matter(const struct samples *samples, const struct figure *figure)
{
	double least = INFINITY, most = -INFINITY;

	for (int of = BASE; of <= OTHER; of++) {
		ARRAY_EACH (value, samples->of[of]) {
			least = fmin(least, *value);
			most = fmax(most, *value);
		}
	}
	return most - least > fmax(figure->least, CHANGE_LEAST * fmin(fabs(least), fabs(most)));
}

static void test(const struct gathering *gathering, const struct gathered *gathered,
		 struct changes *changes)
{
	struct matched matched = cases_match(gathering->cases, gathered->values);
	struct shift shift = shift_estimate(&matched.samples, TRIM);
	const struct goal *goal = dataset_find_goal(gathering->dataset, gathered->figure.column);

	if (shift.count > 0) {
		struct change *change = ARRAY_ADD(
			*changes, {gathered->figure, shift, shift_interval(&shift, SIGNIFICANCE),
				   .q = could_matter(&matched.samples, &gathered->figure)
						? shift_cautious_p(&shift)
						: NAN});

		change->figure.more_is_better = goal ? goal->is_max : change->figure.more_is_better;
	}
	matched_free(&matched);
}

/* The few figures that sum a run up are tested apart, so that hundreds of columns can't drown them.
 */
static bool is_main(const struct figure *figure)
{
	return figure->group <= FIGURE_MEASURE && !figure->phase;
}

static void adjust_family(struct changes *changes, bool of_main)
{
	ARRAY(double *) ps = {0};

	ARRAY_EACH (change, *changes)
		if (!isnan(change->q) && is_main(&change->figure) == of_main)
			ARRAY_ADD(ps, &change->q);
	adjust_for_many(ps.at, ps.count);
	free(ps.at);
}

static double distance_of(const struct change *change)
{
	return fabs(change->shift.centres[OTHER] - change->shift.centres[BASE]);
}

static void judge(struct change *change, bool is_tested)
{
	bool is_told = !figure_is_too_blended(&change->figure, &change->shift);

	change->verdict = is_told && change->q < SIGNIFICANCE
				  ? verdict_by_sign(&change->shift, change->figure.more_is_better)
				  : VERDICT_UNCLEAR;
	change->is_notable = is_told && distance_of(change) > change->figure.least &&
			     fabs(shift_share(&change->shift)) >
				     (is_tested ? CHANGE_LEAST : UNTESTED_CHANGE_LEAST) &&
			     (!is_tested || change->q < SIGNIFICANCE);
}

/*
 * What is notable and new comes first, the tools' own columns last, and the cost counts double. A
 * difference near a measure's `least` counts for little.
 */
static double interest_of(const struct change *change)
{
	const struct figure *figure = &change->figure;
	double larger = fmax(fabs(change->shift.centres[BASE]), fabs(change->shift.centres[OTHER]));
	double size =
		distance_of(change) > 0 ? distance_of(change) / (larger + 10 * figure->least) : 0;

	return 8 * change->is_notable * (change->repeats ? 1 : 2) +
	       4 * (figure->group != FIGURE_COLUMN) +
	       size * (figure->group == FIGURE_COST ? 2 : 1) * (figure->phase ? 0.9 : 1);
}

static int by_interest(const void *a, const void *b)
{
	const struct change *one = a, *other = b;

	if (interest_of(one) != interest_of(other))
		return interest_of(one) > interest_of(other) ? -1 : 1;
	return other->figure.is_joint - one->figure.is_joint ?: strcmp(one->figure.column, other->figure.column)
		       ?: strcmp(one->figure.phase ?: "", other->figure.phase ?: "");
}

struct changes changes_find(struct dataset *dataset, const struct counted_case *const cases[2])
{
	struct changes changes = {.are_tested = cases[BASE]->trials.count > 1 &&
						cases[OTHER]->trials.count > 1,
				  .hosts_differ = hosts_differ(cases)};
	struct gathering gathering = {dataset, .cases = cases};

	for (; gathering.of <= OTHER; gathering.of++) {
		ARRAY_EACH (trial, cases[gathering.of]->trials) {
			gathering.trial = (size_t)(trial - cases[gathering.of]->trials.at);
			figures_of_trial(dataset, *trial, take_figure, &gathering);
			figures_across_hosts(dataset, *trial, changes.hosts_differ, take_figure,
					     &gathering);
		}
	}
	ARRAY_EACH (gathered, gathering.figures) {
		fill_absent(&gathering, gathered);
		test(&gathering, gathered, &changes);
		FREE_ALL(gathered->values[BASE], gathered->values[OTHER]);
	}
	adjust_family(&changes, true);
	adjust_family(&changes, false);
	ARRAY_EACH (change, changes)
		judge(change, changes.are_tested);
	ARRAY_SORT(changes, by_interest);
	repeats_find(dataset, &changes);
	ARRAY_SORT(changes, by_interest);
	dataset_keep(dataset, changes.at);
	map_free(&gathering.places);
	free(gathering.figures.at);
	return changes;
}
