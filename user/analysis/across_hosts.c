#include "analysis/across_hosts.h"

#include "analysis/statistics/pooled.h"
#include "analysis/statistics/student.h"
#include "base/text.h"

/* As for the figures of one host: with a test to go by, and with none. */
#define CHANGE_LEAST 0.01
#define UNTESTED_CHANGE_LEAST 0.1

struct joint {
	struct figure figure;
	double *values[2]; /* by trial */
	/* In the trial that is being added: how many hosts have given it, and the last that did. */
	double hosts;
	const struct host *host;
};

struct across {
	struct dataset *dataset;
	const struct counted_case *const *cases;
	bool hosts_differ;
	ARRAY(struct joint) joints;
	struct map places;
	int of;
	size_t trial;
};

static bool is_duration(const struct figure *figure)
{
	return figure->phase && strcmp(figure->column, "duration_s") == 0;
}

static const struct host *host_of(const struct trial *trial, const char *column)
{
	ARRAY_EACH (host, trial->hosts)
		if (text_starts_with(column, (*host)->prefix))
			return *host;
	return NULL;
}

static struct joint *reach(struct across *own, struct figure figure)
{
	AUTO_FREE char *key =
		xasprintf("%s\n%s\n%s", figure.phase ?: "", figure.column, figure.unit);
	size_t place = map_place(&own->places, key, own->joints.count);
	struct joint *joint = ARRAY_REACH(own->joints, place);

	if (joint->figure.column)
		return joint;
	joint->figure = figure_keep(own->dataset, &figure);
	for (int of = BASE; of <= OTHER; of++)
		joint->values[of] = values_copy(&(struct values){0}, own->cases[of]->trials.count);
	return joint;
}

static void take_figure(void *context, const struct figure *given)
{
	struct across *own = context;
	const struct host *host =
		host_of(own->cases[own->of]->trials.at[own->trial], given->column);
	struct figure figure = *given;
	struct joint *joint;
	double *value;

	figure.column += host ? strlen(host->prefix) : 0;
	if (!host || (!own->hosts_differ && !is_duration(&figure)) ||
	    (!figure.phase && dataset_find_goal(own->dataset, figure.column)))
		return;
	joint = reach(own, figure);
	value = &joint->values[own->of][own->trial];
	/* A result comes before the column that it sums up. */
	if (joint->host == host)
		return;
	joint->host = host;
	*value = joint->hosts++ == 0    ? figure.value
		 : is_duration(&figure) ? fmax(*value, figure.value)
					: *value + figure.value;
}

static void add_trial(struct across *own)
{
	const struct trial *trial = own->cases[own->of]->trials.at[own->trial];

	figures_of_trial(own->dataset, trial, take_figure, own);
	ARRAY_EACH (joint, own->joints) {
		if (!is_duration(&joint->figure))
			joint->values[own->of][own->trial] /= joint->figure.is_zero_if_absent
								      ? (double)trial->hosts.count
								      : joint->hosts;
		joint->hosts = 0;
		joint->host = NULL;
	}
}

static void test(const struct across *own, struct joint *joint, struct changes *changes)
{
	struct matched matched;
	struct shift shift;

	for (int of = BASE; of <= OTHER; of++)
		for (size_t i = 0; i < own->cases[of]->trials.count; i++)
			if (isnan(joint->values[of][i]))
				joint->values[of][i] = figures_if_absent(
					own->dataset, own->cases[of]->trials.at[i], &joint->figure);
	matched = cases_match(own->cases, joint->values);
	shift = shift_estimate(&matched.samples, TRIM);
	if (shift.count > 0)
		ARRAY_ADD(*changes, {joint->figure, shift, shift_interval(&shift, SIGNIFICANCE),
				     .q = shift_cautious_p(&shift)});
	matched_free(&matched);
	FREE_ALL(joint->values[BASE], joint->values[OTHER]);
}

static void judge(struct changes *changes)
{
	ARRAY(double *) ps = {0};

	ARRAY_EACH (change, *changes)
		if (!isnan(change->q))
			ARRAY_ADD(ps, &change->q);
	adjust_for_many(ps.at, ps.count);
	ARRAY_EACH (change, *changes)
		change->is_notable =
			fabs(change->shift.centres[OTHER] - change->shift.centres[BASE]) >
				change->figure.least &&
			fabs(shift_share(&change->shift)) >
				(changes->are_tested ? CHANGE_LEAST : UNTESTED_CHANGE_LEAST) &&
			(!changes->are_tested || change->q < SIGNIFICANCE);
	free(ps.at);
}

struct host_changes host_changes_find(struct dataset *dataset,
				      const struct counted_case *const cases[2])
{
	struct across own = {dataset, .cases = cases};
	struct changes changes = {.are_tested = cases[BASE]->trials.count > 1 &&
						cases[OTHER]->trials.count > 1};
	bool has_prefix = false;

	for (int of = BASE; of <= OTHER && cases[!of]->trials.count > 0; of++) {
		ARRAY_EACH (trial, cases[of]->trials) {
			ARRAY_EACH (host, (*trial)->hosts) {
				has_prefix |= *(*host)->prefix != '\0';
				own.hosts_differ |=
					!trial_find_host(cases[!of]->trials.at[0], *host);
			}
		}
	}
	for (; has_prefix && own.of <= OTHER; own.of++)
		for (own.trial = 0; own.trial < cases[own.of]->trials.count; own.trial++)
			add_trial(&own);
	ARRAY_EACH (joint, own.joints)
		test(&own, joint, &changes);
	judge(&changes);
	dataset_keep(dataset, changes.at);
	map_free(&own.places);
	free(own.joints.at);
	return (struct host_changes){changes, own.hosts_differ};
}
