#include "analysis/compare/across_hosts.h"

#include "analysis/statistics/pooled.h"
#include "base/text.h"

struct joint {
	struct figure figure;
	double hosts;            /* that have given it */
	const struct host *host; /* the last of them */
};

struct across {
	struct dataset *dataset;
	const struct trial *trial;
	bool takes_means;
	ARRAY(struct joint) joints;
	struct map places;
};

bool hosts_differ(const struct counted_case *const cases[2])
{
	for (int of = BASE; of <= OTHER && cases[!of]->trials.count > 0; of++)
		ARRAY_EACH (trial, cases[of]->trials)
			ARRAY_EACH (host, (*trial)->hosts)
				if (*(*host)->prefix &&
				    !trial_find_host(cases[!of]->trials.at[0], *host))
					return true;
	return false;
}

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

static void take_figure(void *context, const struct figure *given)
{
	struct across *own = context;
	const struct host *host = host_of(own->trial, given->column);
	struct figure figure = *given;
	AUTO_FREE char *key = NULL;
	struct joint *joint;

	figure.column += host ? strlen(host->prefix) : 0;
	if (!host || (!own->takes_means && !is_duration(&figure)))
		return;
	key = xasprintf("%s\n%s\n%s", figure.phase ?: "", figure.column, figure.unit);
	joint = ARRAY_REACH(own->joints, map_place(&own->places, key, own->joints.count));
	/* A result comes before the column that it sums up. */
	if (joint->host == host)
		return;
	joint->host = host;
	if (joint->hosts++ == 0)
		joint->figure = figure_keep(own->dataset, &figure);
	else if (is_duration(&figure))
		joint->figure.value = fmax(joint->figure.value, figure.value);
	else
		joint->figure.value += figure.value;
	joint->figure.foreign = fmax(joint->figure.foreign, figure.foreign);
}

void figures_across_hosts(struct dataset *dataset, const struct trial *trial, bool takes_means,
			  void (*take)(void *context, const struct figure *figure), void *context)
{
	struct across own = {dataset, trial, .takes_means = takes_means};

	if (!takes_means && !*trial->hosts.at[0]->prefix)
		return;
	figures_of_trial(dataset, trial, take_figure, &own);
	ARRAY_EACH (joint, own.joints) {
		if (!is_duration(&joint->figure))
			joint->figure.value /= joint->figure.is_zero_if_absent
						       ? (double)trial->hosts.count
						       : joint->hosts;
		joint->figure.is_joint = true;
		take(context, &joint->figure);
	}
	map_free(&own.places);
	free(own.joints.at);
}
