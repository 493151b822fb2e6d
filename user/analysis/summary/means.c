#include "analysis/summary/means.h"

#include "dataset/phases.h"

struct tally {
	double sum, count;
};

/* Each number of a summary is visited twice: to add it up, and then to be replaced by the mean. */
struct averaging {
	ARRAY(struct tally) tallies;
	struct map places;
	bool is_replacing;
};

static struct tally *reach(struct averaging *own, const char *where, const char *what,
			   const char *name)
{
	AUTO_FREE char *key = xasprintf("%s\n%s\n%s", where, what, name);
	size_t place = map_place(&own->places, key, own->tallies.count);

	return ARRAY_REACH(own->tallies, place);
}

static double visit(struct averaging *own, const char *where, const char *what, const char *name,
		    double value)
{
	struct tally *tally = reach(own, where, what, name);

	if (own->is_replacing)
		return tally->sum / tally->count;
	tally->sum += isnan(value) ? 0 : value;
	tally->count += !isnan(value);
	return value;
}

static void visit_phase(struct averaging *own, const char *where, struct phase_summary *phase)
{
	phase->duration_s = visit(own, where, "duration", "", phase->duration_s);
	phase->begin_s = visit(own, where, "begin", "", phase->begin_s);
	ARRAY_EACH (chart, phase->charts)
		chart->mean = visit(own, where, "mean", chart->column, chart->mean);
	ARRAY_EACH (energy, phase->energies) {
		energy->joules = visit(own, where, "joules", energy->column, energy->joules);
		energy->is_partial =
			visit(own, where, "partial", energy->column, energy->is_partial) > 0;
	}
}

static void visit_summary(struct averaging *own, struct summary *summary)
{
	for (int i = 0; i < COST_FIGURES; i++)
		summary->cost.figures[i] =
			visit(own, "", "cost", cost_names[i], summary->cost.figures[i]);
	ARRAY_EACH (result, summary->results)
		result->value = visit(own, "", "result", result->column, result->value);
	visit_phase(own, "", &summary->working);
	ARRAY_EACH (phase, summary->phases)
		visit_phase(own, phase->name, phase);
}

/* NULL for the name stands for the workload's time. */
static const struct phase_summary *find_phase(const struct summary *summary, const char *name)
{
	ARRAY_EACH (phase, summary->phases)
		if (name && strcmp(phase->name, name) == 0)
			return phase;
	return name ? NULL : &summary->working;
}

static int by_seconds(const void *a, const void *b)
{
	const struct path_share *one = a, *other = b;

	return (one->seconds < other->seconds) - (one->seconds > other->seconds);
}

/* A part that a trial's path lacks took no time in it. */
static struct path mean_path(const struct summary *all, size_t count, const char *name)
{
	struct path path = {0};
	struct map places = {0};
	double paths = 0;

	for (size_t i = 0; i < count; i++) {
		const struct phase_summary *phase = find_phase(&all[i], name);

		if (!phase || phase->path.seconds == 0)
			continue;
		paths++;
		ARRAY_EACH (share, phase->path.shares) {
			AUTO_BUFFER struct buffer key = {0};
			size_t place;

			path_share_describe(share, &key);
			place = map_place(&places, key.data, path.shares.count);
			if (place == path.shares.count)
				ARRAY_ADD(path.shares, *share);
			else
				ARRAY_REACH(path.shares, place)->seconds += share->seconds;
		}
	}
	ARRAY_EACH (share, path.shares)
		share->seconds /= paths;
	ARRAY_SORT(path.shares, by_seconds);
	dataset_keep(all->dataset, path.shares.at);
	map_free(&places);
	return path;
}

/* `sums` are over the hosts of all the trials, and last for the workload's time. */
static void replace_lists(struct phase_summary *phase, const char *name, const struct summary *all,
			  size_t count, const struct program_uses *sums)
{
	const struct texts *names = &all->dataset->phases;
	size_t place = 0, trials = 0;

	while (place < names->count && names->at[place] != name)
		place++;
	for (size_t i = 0; i < count; i++)
		trials += find_phase(&all[i], name) != NULL;
	phase->path = mean_path(all, count, name);
	phase->programs = (struct program_uses){0};
	for (size_t i = 0; trials > 0 && i < sums[place].count; i++) {
		struct program_use *use = ARRAY_ADD(phase->programs, sums[place].at[i]);

		use->processes = (use->processes + trials / 2) / trials ?: 1;
		for (enum resource resource = 0; resource < RESOURCES; resource++)
			use->amounts[resource] /= resource == RESOURCE_MEMORY ? 1 : (double)trials;
		for (int state = 0; state < THREAD_STATES; state++)
			use->waits_s[state] /= (double)trials;
	}
	dataset_keep(all->dataset, phase->programs.at);
}

struct summary summary_of_mean_trial(struct dataset *dataset, const struct rulebook *rules,
				     const struct trial *const *trials, size_t count)
{
	AUTO_FREE struct summary *all = xcalloc(count, sizeof(*all));
	struct averaging own = {0};
	struct trial together = {0};
	const struct program_uses *sums;
	struct summary mean;
	double seen_cpu_s;

	for (size_t i = 0; i < count; i++) {
		all[i] = summary_of_trial(dataset, rules, trials[i]);
		visit_summary(&own, &all[i]);
		ARRAY_EACH (host, trials[i]->hosts)
			ARRAY_ADD(together.hosts, *host);
	}
	mean = all[0];
	memset(&mean.phases, 0, sizeof(mean.phases));
	for (size_t i = 0; i < count; i++)
		ARRAY_EACH (phase, all[i].phases)
			if (!find_phase(&mean, phase->name))
				ARRAY_ADD(mean.phases, *phase);
	own.is_replacing = true;
	visit_summary(&own, &mean);
	sums = busiest_programs(dataset, &together, &seen_cpu_s);
	replace_lists(&mean.working, NULL, all, count, sums);
	ARRAY_EACH (phase, mean.phases)
		replace_lists(phase, phase->name, all, count, sums);
	dataset_keep(dataset, mean.phases.at);
	map_free(&own.places);
	FREE_ALL(own.tallies.at, together.hosts.at);
	return mean;
}
