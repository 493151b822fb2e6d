#include "analysis/compare/function_changes.h"

#include "analysis/compare/criteria.h"
#include "analysis/statistics/functions.h"
#include "analysis/statistics/student.h"

/* To test those with less of the time would only drown the others. */
#define TESTED_SHARE_LEAST 0.005
#define UNNAMED "[unnamed]"

struct gathered {
	struct function_change what;
	struct samples own, on_path;
	double seconds[2];
};

struct gathering {
	const struct function_question *question;
	ARRAY(struct gathered) functions;
	struct map places;
	double alpha, seconds;
	double sample_s; /* the most that one stands for */
};

static struct gathered *reach(struct gathering *own, struct function_change what)
{
	AUTO_FREE char *key = xasprintf("%d\n%s\n%s", what.owner, what.program, what.name);
	const struct matched *matched = own->question->matched;
	size_t place = map_place(&own->places, key, own->functions.count);
	struct gathered *gathered = ARRAY_REACH(own->functions, place);

	if (gathered->what.name)
		return gathered;
	gathered->what = what;
	gathered->own.is_paired = gathered->on_path.is_paired = matched->samples.is_paired;
	for (int of = BASE; of <= OTHER; of++) {
		ARRAY_REACH(gathered->own.of[of], matched->trials[of].count - 1);
		ARRAY_REACH(gathered->on_path.of[of], matched->trials[of].count - 1);
	}
	return gathered;
}

static struct gathered *reach_time(struct gathering *own, const struct function_time *time)
{
	const struct function_question *question = own->question;

	return reach(own, (struct function_change){time->name,
						   question->successor(question->context,
								       time->program, time->owner),
						   .owner = time->owner});
}

static void add_trial(struct dataset *dataset, struct gathering *own, int of, size_t index)
{
	struct hot_functions hot =
		functions_find(dataset, own->question->matched->trials[of].at[index], false);
	double scale = own->question->scale(own->question->context, of, index);

	own->seconds += scale * hot.all.seconds;
	if (hot.totals.samples > 0)
		own->sample_s =
			fmax(own->sample_s, scale * hot.all.seconds / (double)hot.totals.samples);
	ARRAY_EACH (time, hot.all) {
		struct gathered *gathered = time->self_s > 0 ? reach_time(own, time) : NULL;

		if (!gathered)
			break;
		gathered->own.of[of].at[index] += scale * time->self_s;
		gathered->seconds[of] += scale * time->self_s;
	}
	ARRAY_EACH (time, hot.on_path)
		if (time->self_s > 0)
			reach_time(own, time)->on_path.of[of].at[index] += scale * time->self_s;
}

static void move_samples(struct samples *to, const struct samples *from)
{
	for (int of = BASE; of <= OTHER; of++)
		for (size_t i = 0; i < from->of[of].count; i++)
			to->of[of].at[i] += from->of[of].at[i];
}

/* In another build such a function has another address, and would seem both gone and new. */
static void pool_unnamed(struct gathering *own)
{
	for (size_t i = 0; i < own->functions.count; i++) {
		struct gathered *from = &own->functions.at[i], *to;

		if (!strstr(from->what.name, "+0x") ||
		    from->seconds[BASE] * from->seconds[OTHER] > 0)
			continue;
		to = reach(own, (struct function_change){UNNAMED, from->what.program,
							 .owner = from->what.owner});
		from = &own->functions.at[i];
		move_samples(&to->own, &from->own);
		move_samples(&to->on_path, &from->on_path);
		for (int of = BASE; of <= OTHER; of++) {
			to->seconds[of] += from->seconds[of];
			from->seconds[of] = 0;
		}
	}
}

static struct function_change test(const struct gathering *own, const struct gathered *gathered)
{
	struct function_change change = gathered->what;

	change.shift = shift_of_means(&gathered->own);
	/* Counts of samples may agree by chance, but are never surer than their rounding. */
	if (change.shift.count > 1) {
		change.shift.error =
			fmax(change.shift.error, own->sample_s / sqrt((double)change.shift.count));
		change.shift.freedom = fmax(change.shift.freedom, (double)change.shift.count - 1);
	}
	change.interval = shift_interval(&change.shift, own->alpha);
	change.path_s = shift_of_means(&gathered->on_path).estimate;
	change.q = shift_p(&change.shift);
	return change;
}

static int by_size(const void *a, const void *b)
{
	const struct function_change *one = a, *other = b;

	return (fabs(one->shift.estimate) < fabs(other->shift.estimate)) -
			       (fabs(one->shift.estimate) > fabs(other->shift.estimate))
		       ?: strcmp(one->name, other->name)
		       ?: strcmp(one->program, other->program);
}

static bool all_have_stacks(const struct matched *matched)
{
	for (int of = BASE; of <= OTHER; of++)
		ARRAY_EACH (trial, matched->trials[of])
			if (!trial_has_stacks(*trial))
				return false;
	return matched->trials[BASE].count > 0 && matched->trials[OTHER].count > 0;
}

struct function_changes function_changes_find(struct dataset *dataset,
					      const struct function_question *question)
{
	struct function_changes changes = {.has_stacks = all_have_stacks(question->matched)};
	struct gathering own = {.question = question, .alpha = criteria_alpha(dataset)};
	ARRAY(double *) ps = {0};

	for (int of = BASE; of <= OTHER && changes.has_stacks; of++)
		for (size_t i = 0; i < question->matched->trials[of].count; i++)
			add_trial(dataset, &own, of, i);
	pool_unnamed(&own);
	ARRAY_EACH (each, own.functions) {
		if (each->seconds[BASE] + each->seconds[OTHER] >= TESTED_SHARE_LEAST * own.seconds)
			ARRAY_ADD(changes, test(&own, each));
		FREE_ALL(each->own.of[BASE].at, each->own.of[OTHER].at, each->on_path.of[BASE].at,
			 each->on_path.of[OTHER].at);
	}
	ARRAY_SORT(changes, by_size);
	ARRAY_EACH (change, changes)
		if (!isnan(change->q))
			ARRAY_ADD(ps, &change->q);
	adjust_for_many(ps.at, ps.count);
	ARRAY_EACH (change, changes)
		change->has_changed = change->q < own.alpha;
	dataset_keep(dataset, changes.at);
	map_free(&own.places);
	FREE_ALL(own.functions.at, ps.at);
	return changes;
}
