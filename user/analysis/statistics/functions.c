#include "analysis/statistics/functions.h"

#include "analysis/statistics/path.h"
#include "base/number.h"
#include "base/number_table.h"
#include "dataset/phases.h"

#define NAME_END_BYTES 32

/* The sums of a function are in this order. */
enum {
	LIST_ALL,
	LIST_PATH,
	LIST_PHASES
};

struct sums {
	struct numbered entry;
	struct function_time what;
	int64_t sample; /* the last that it was in, since recursion must count once */
	struct {
		double self_s, total_s;
	} in[];
};

struct share {
	size_t list;
	double seconds;
};

struct summing {
	struct dataset *dataset;
	const struct host *host;
	size_t lists;
	struct number_table sums;
	int64_t samples;
	ARRAY(struct share) shares; /* of the sample at hand */
};

static struct sums *reach(struct summing *own, const struct stack_sample *sample, uint32_t function)
{
	uint64_t number =
		(uint64_t)function << 32 | sample->program << 1 | (sample->owner == OWNER_SERVER);
	struct sums *sums = number_table_find(&own->sums, number);

	if (!sums) {
		sums = number_table_add(&own->sums, number,
					sizeof(*sums) + own->lists * sizeof(*sums->in));
		sums->what = (struct function_time){own->dataset->functions.at[function],
						    own->dataset->functions.at[sample->program],
						    .owner = sample->owner};
	}
	return sums;
}

/* The chance that its thread had the path then. A folded step may only know the program. */
static double share_of_path(const struct summing *own, const struct stack_sample *sample)
{
	const struct accounts *accounts = &own->host->accounts;
	const struct path_step *end = accounts->path.at + accounts->path.count;
	size_t low =
		FIRST_WHERE(i, accounts->path.count, accounts->path.at[i].end_ns > sample->time_ns);
	double share = 0;

	for (const struct path_step *step = accounts->path.at + low;
	     step < end && step->begin_ns <= sample->time_ns; step++)
		if (step->state == THREAD_RUNNING &&
		    (step->tid ? step->tid == sample->tid
			       : strcmp(accounts->at[step->account].name,
					own->dataset->functions.at[sample->program]) == 0))
			share += (double)step->own_ns / (double)(step->end_ns - step->begin_ns);
	return share;
}

static void take_sample(void *context, const struct stack_sample *sample, double seconds)
{
	struct summing *own = context;
	int64_t elapsed_ns = sample->time_ns - own->host->origin_ns;
	double on_path = own->host->accounts.path.count > 0 ? share_of_path(own, sample) : 0;

	own->samples++;
	own->shares.count = 0;
	ARRAY_ADD(own->shares, {LIST_ALL, seconds});
	if (on_path > 0)
		ARRAY_ADD(own->shares, {LIST_PATH, on_path * seconds});
	for (size_t list = LIST_PHASES; list < own->lists; list++)
		if (extent_overlap_ns(phase_extent(own->host, (int)(list - LIST_PHASES)),
				      elapsed_ns, elapsed_ns + 1) > 0)
			ARRAY_ADD(own->shares, {list, seconds});
	for (size_t i = 0; i < sample->depth; i++) {
		struct sums *sums = reach(own, sample, sample->frames[i]);

		if (sums->sample == own->samples)
			continue;
		sums->sample = own->samples;
		ARRAY_EACH (share, own->shares) {
			sums->in[share->list].total_s += share->seconds;
			sums->in[share->list].self_s += i == 0 ? share->seconds : 0;
		}
	}
}

static int by_time(const void *a, const void *b)
{
	const struct function_time *one = a, *other = b;

	return (one->self_s < other->self_s) - (one->self_s > other->self_s)
		       ?: (one->total_s < other->total_s) - (one->total_s > other->total_s)
		       ?: strcmp(one->name, other->name)
		       ?: strcmp(one->program, other->program);
}

static struct function_times list_times(const struct summing *own, size_t list)
{
	struct function_times times = {0};

	NUMBER_TABLE_EACH (struct sums, sums, own->sums) {
		if (sums->in[list].total_s == 0)
			continue;
		ARRAY_ADD(times, {sums->what.name, sums->what.program, sums->what.owner,
				  sums->in[list].self_s, sums->in[list].total_s});
		times.seconds += sums->in[list].self_s;
	}
	ARRAY_SORT(times, by_time);
	dataset_keep(own->dataset, times.at);
	return times;
}

/*
 * A step is right only to a tick, so of threads that take turns quickly, some samples fall beside
 * their steps. Each program's are scaled to the time that it ran on the path.
 */
static void scale_to_path(const struct summing *own, const struct trial *trial)
{
	struct numbers sampled_s = {0}, ran_s = {0};
	struct map places = {0};

	NUMBER_TABLE_EACH (struct sums, sums, own->sums) {
		size_t place = map_place(&places, sums->what.program, sampled_s.count);

		*ARRAY_REACH(sampled_s, place) += sums->in[LIST_PATH].self_s;
	}
	ARRAY_EACH (host, trial->hosts) {
		struct path path = path_in(own->dataset, *host, PHASE_WORKING);

		ARRAY_EACH (share, path.shares) {
			ssize_t place = map_get(&places, share->program);

			if (place >= 0 && share->state == THREAD_RUNNING)
				*ARRAY_REACH(ran_s, (size_t)place) += share->seconds;
		}
	}
	NUMBER_TABLE_EACH (struct sums, sums, own->sums) {
		size_t place = (size_t)map_get(&places, sums->what.program);
		double scale = sums->in[LIST_PATH].total_s > 0
				       ? *ARRAY_REACH(ran_s, place) / *ARRAY_REACH(sampled_s, place)
				       : 0;

		sums->in[LIST_PATH].self_s *= scale;
		sums->in[LIST_PATH].total_s *= scale;
	}
	map_free(&places);
	FREE_ALL(sampled_s.at, ran_s.at);
}

struct hot_functions functions_find(struct dataset *dataset, const struct trial *trial,
				    bool wants_phases)
{
	size_t phases = wants_phases ? dataset->phases.count : 0;
	struct summing own = {dataset, .lists = LIST_PHASES + phases};
	struct hot_functions hot = {
		.phases = dataset_keep(dataset, xcalloc(phases + 1, sizeof(*hot.phases)))};

	if (!trial_has_stacks(trial))
		return hot;
	ARRAY_EACH (host, trial->hosts) {
		struct stack_totals totals;

		own.host = *host;
		totals = stacks_each(dataset, *host, take_sample, &own);
		hot.totals = (struct stack_totals){hot.totals.samples + totals.samples,
						   hot.totals.whole + totals.whole,
						   sane_ns(hot.totals.lost + totals.lost),
						   hot.totals.lacks_kernel || totals.lacks_kernel};
	}
	scale_to_path(&own, trial);
	hot.all = list_times(&own, LIST_ALL);
	hot.on_path = list_times(&own, LIST_PATH);
	for (size_t i = 0; i < phases; i++)
		hot.phases[i] = list_times(&own, LIST_PHASES + i);
	NUMBER_TABLE_EACH (struct sums, sums, own.sums) {
		number_table_remove(&own.sums, sums);
		free(sums);
	}
	free(own.shares.at);
	return hot;
}

bool trial_has_stacks(const struct trial *trial)
{
	ARRAY_EACH (host, trial->hosts)
		if (host_has_stacks(*host))
			return true;
	return false;
}

void function_describe(const char *name, struct buffer *out)
{
	size_t length = strlen(name), suffix = strlen(KERNEL_SUFFIX);
	bool is_kernel = length > suffix && strcmp(name + length - suffix, KERNEL_SUFFIX) == 0;

	length -= is_kernel ? suffix : 0;
	if (length > 2 * NAME_END_BYTES + 3)
		buffer_printf(out, "%.*s...%.*s", NAME_END_BYTES, name, NAME_END_BYTES,
			      name + length - NAME_END_BYTES);
	else
		buffer_add(out, name, length);
	buffer_add_text(out, is_kernel ? " (kernel)" : "");
}
