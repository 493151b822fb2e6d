#include "analysis/summary/busiest.h"

#include "analysis/statistics/stats.h"
#include "dataset/phases.h"
#include "dataset/processes.h"
#include "dataset/programs.h"
#include "dataset/usage.h"
#include "preset/facts.h"

#define LEADERS_EACH 8

static bool is_stranger(const struct program_use *use)
{
	return use->is_accounted && !owner_is_followed(use->owner);
}

/* By one resource, or with RESOURCES by all. */
static double weigh(const struct program_use *use, enum resource by)
{
	double weight = 0;

	/* A stranger's peak memory may be from long before. */
	for (enum resource resource = 0; resource < RESOURCES; resource++)
		if ((by == resource || by == RESOURCES) &&
		    (resource != RESOURCE_MEMORY || !is_stranger(use)))
			weight += use->amounts[resource] / resource_weights[resource];
	return weight;
}

static int by_weight(const void *a, const void *b, void *resource)
{
	const struct program_use *one = a, *other = b;
	double excess =
		weigh(other, *(enum resource *)resource) - weigh(one, *(enum resource *)resource);

	if (is_stranger(one) != is_stranger(other))
		return is_stranger(one) - is_stranger(other);
	return excess != 0 ? (excess > 0) - (excess < 0) : strcmp(one->name, other->name);
}

static void keep_leaders(struct program_uses *uses)
{
	size_t kept = 0;

	ARRAY_EACH (use, *uses)
		use->leads = false;
	for (enum resource by = 0; by <= RESOURCES && uses->count > 0; by++) {
		qsort_r(uses->at, uses->count, sizeof(*uses->at), by_weight, &by);
		for (size_t i = 0, counts[2] = {0, 0}; i < uses->count; i++)
			uses->at[i].leads |= counts[is_stranger(&uses->at[i])]++ < LEADERS_EACH &&
					     weigh(&uses->at[i], by) > 0;
	}
	ARRAY_EACH (use, *uses)
		if (use->leads)
			uses->at[kept++] = *use;
	uses->count = kept;
}

/* `uses` has one for each phase, and one for the workload's time. */
static void add_program(const struct program *program, struct program_use *uses, size_t phases)
{
	for (enum resource resource = 0; resource < RESOURCES; resource++) {
		AUTO_SERIES struct series series = program->used[resource]
							   ? series_open(program->used[resource])
							   : (struct series){0};

		for (size_t i = 0; series.column && i <= phases; i++) {
			double *amount = &uses[i].amounts[resource];
			double more = stats_use_over(
				&series,
				phase_extent(series.host, i < phases ? (int)i : PHASE_WORKING));

			*amount =
				resource == RESOURCE_MEMORY ? fmax(*amount, more) : *amount + more;
		}
	}
	for (size_t i = 0; i <= phases; i++) {
		uses[i].name = program->name;
		uses[i].processes += program->processes;
	}
}

static int by_name(const void *a, const void *b)
{
	return strcmp((*(const struct program *const *)a)->name,
		      (*(const struct program *const *)b)->name);
}

/* Only the leaders so far are kept, so that many programs in many phases take little memory. */
static double rank(const struct dataset *dataset, const struct trial *trial,
		   struct program_uses *leaders)
{
	size_t phases = dataset->phases.count;
	AUTO_FREE struct program_use *uses = xcalloc(phases + 1, sizeof(*uses));
	ARRAY(const struct program *) all = {0};
	double cpu_s = 0;

	ARRAY_EACH (host, trial->hosts)
		ARRAY_EACH (program, (*host)->programs)
			ARRAY_ADD(all, program);
	ARRAY_SORT(all, by_name);
	ARRAY_EACH (program, all) {
		add_program(*program, uses, phases);
		if (program + 1 < all.at + all.count && by_name(program, program + 1) == 0)
			continue;
		cpu_s += uses[phases].amounts[RESOURCE_CPU];
		for (size_t i = 0; i <= phases; i++) {
			if (weigh(&uses[i], RESOURCES) > 0)
				ARRAY_ADD(leaders[i], uses[i]);
			if (leaders[i].count > 16 * LEADERS_EACH)
				keep_leaders(&leaders[i]);
			uses[i] = (struct program_use){0};
		}
	}
	free(all.at);
	return cpu_s;
}

static void add_account(struct program_use *use, const struct account *account,
			const struct usage *usage)
{
	use->name = account->name;
	use->owner = account->owner;
	use->is_accounted = true;
	use->processes += usage->processes ?: 1;
	use->amounts[RESOURCE_CPU] += usage->cpu_s;
	use->amounts[RESOURCE_MEMORY] = fmax(use->amounts[RESOURCE_MEMORY], usage->peak_bytes);
	use->amounts[RESOURCE_READ] += usage->amounts[AMOUNT_READ_BYTES];
	use->amounts[RESOURCE_WRITE] += usage->amounts[AMOUNT_WRITE_BYTES];
	for (int state = THREAD_CPU; state < THREAD_STATES; state++)
		use->waits_s[state] += usage->amounts[state];
}

/* Replaces the list, if every host has accounts of that phase. A name that only led to an exec is
 * left out. */
static bool list_accounts(const struct trial *trial, int phase, struct program_uses *uses)
{
	struct map places = {0};

	ARRAY_EACH (host, trial->hosts)
		if (!usage_in(*host, phase))
			return false;
	uses->count = 0;
	ARRAY_EACH (host, trial->hosts) {
		const struct phase_usage *usage = usage_in(*host, phase);

		for (size_t i = 0; i < usage->accounts.count; i++) {
			const struct account *account = &(*host)->accounts.at[i];
			AUTO_FREE char *key = xasprintf("%d%s", account->owner, account->name);
			size_t place;

			if (!usage->accounts.at[i] || !*account->name ||
			    (usage->is_whole && usage->accounts.at[i]->processes == 0))
				continue;
			place = map_place(&places, key, uses->count);
			if (place == uses->count)
				ARRAY_ADD(*uses, {0});
			add_account(ARRAY_REACH(*uses, place), account, usage->accounts.at[i]);
		}
	}
	map_free(&places);
	return true;
}

/* By process: from the first row that lists it to the last. The caller frees it. */
static struct stretch *find_lives(const struct host_collector *collector)
{
	struct stretch *lives = xcalloc(collector->processes.processes.count + 1, sizeof(*lives));
	struct record_reader reader = {.collector = collector};
	struct process_record record;

	while (records_next(&reader, &record)) {
		struct stretch *life = &lives[record.process];
		struct stretch row = row_stretch(collector->host, record.row);

		life->begin_ns = life->end_ns > life->begin_ns ? life->begin_ns : row.begin_ns;
		life->end_ns = row.end_ns;
	}
	return lives;
}

/* The collector that the host's programs come from, or NULL. */
static const struct host_collector *find_lister(const struct host *host)
{
	for (enum resource resource = 0; resource < RESOURCES; resource++)
		ARRAY_EACH (program, host->programs)
			if (program->used[resource] &&
			    program->used[resource]->collector->processes.processes.count > 0)
				return program->used[resource]->collector;
	return NULL;
}

/* The counts begin as those of the whole run. Takes off the processes that were not in the phase.
 */
static void count_by_phase(const struct host *host, struct program_uses *leaders, size_t phases)
{
	const struct host_collector *lister = phases > 0 ? find_lister(host) : NULL;
	AUTO_FREE struct stretch *lives = lister ? find_lives(lister) : NULL;

	for (size_t i = 0; lister && i < lister->processes.processes.count; i++) {
		const char *name = facts_process_name(lister->preset,
						      lister->processes.processes.at[i].instance);

		for (size_t phase = 0;
		     name && lives[i].end_ns > lives[i].begin_ns && phase < phases; phase++) {
			if (extent_overlap_ns(phase_extent(host, (int)phase), lives[i].begin_ns,
					      lives[i].end_ns) > 0)
				continue;
			ARRAY_EACH (use, leaders[phase])
				use->processes -= !use->is_accounted && use->processes > 1 &&
						  strcmp(use->name, name) == 0;
		}
	}
}

struct program_uses *busiest_programs(struct dataset *dataset, const struct trial *trial,
				      double *seen_cpu_s)
{
	struct program_uses *leaders =
		dataset_keep(dataset, xcalloc(dataset->phases.count + 1, sizeof(*leaders)));
	bool is_known[RESOURCES] = {0};

	*seen_cpu_s = rank(dataset, trial, leaders);
	ARRAY_EACH (host, trial->hosts) {
		if (dataset->is_part || !(*host)->has_resource[RESOURCE_CPU])
			*seen_cpu_s = NAN;
		for (enum resource resource = 0; resource < RESOURCES; resource++)
			is_known[resource] |= (*host)->has_resource[resource];
	}
	for (size_t i = 0; i <= dataset->phases.count; i++) {
		bool is_accounted = list_accounts(
			trial, i < dataset->phases.count ? (int)i : PHASE_WORKING, &leaders[i]);

		if (is_accounted && i == dataset->phases.count)
			*seen_cpu_s = NAN;
		keep_leaders(&leaders[i]);
		dataset_keep(dataset, leaders[i].at);
		ARRAY_EACH (use, leaders[i])
			for (enum resource resource = 0; resource < RESOURCES; resource++)
				use->amounts[resource] = !is_known[resource] && !is_accounted ? NAN
							 : resource == RESOURCE_CPU
								 ? use->amounts[resource]
								 : round(use->amounts[resource]);
	}
	ARRAY_EACH (host, trial->hosts)
		count_by_phase(*host, leaders, dataset->phases.count);
	return leaders;
}
