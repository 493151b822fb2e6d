#include "analysis/statistics/path.h"

#include "base/number.h"
#include "dataset/phases.h"
#include "dataset/usage.h"

#define DISTURBERS_NAMED 3
#define DISTURBED_SHARE 0.05
/* Less is a few ticks, and may be chance. */
#define DISTURBED_LEAST_S 0.001

static int by_share(const void *a, const void *b)
{
	const struct path_share *one = a, *other = b;

	return (one->seconds < other->seconds) - (one->seconds > other->seconds)
		       ?: strcmp(one->program, other->program);
}

static int by_disturbance(const void *a, const void *b)
{
	const struct disturber *one = a, *other = b;

	return (one->seconds < other->seconds) - (one->seconds > other->seconds)
		       ?: strcmp(one->name, other->name);
}

struct places {
	struct map shares, disturbers;
};

static void add_step(struct path *path, struct places *places, const struct accounts *accounts,
		     const struct path_step *step, double seconds)
{
	const struct account *account = &accounts->at[step->account],
			     *by = step->by == NO_ACCOUNT ? NULL : &accounts->at[step->by];
	bool names_waker = by && step->state != THREAD_CPU && by->owner != OWNER_WORKLOAD;
	char key[2 * TASK_NAME_BYTES];
	size_t place;

	snprintf(key, sizeof(key), "%u %u %d %s", step->account,
		 names_waker ? step->by : NO_ACCOUNT, step->state, step->call);
	place = map_place(&places->shares, key, path->shares.count);
	if (place == path->shares.count)
		ARRAY_ADD(path->shares, {account->name, account->owner, step->state, step->call,
					 names_waker ? by->name : "", 0, 0});
	ARRAY_REACH(path->shares, place)->seconds += seconds;
	path->states_s[step->state] += seconds;
	path->seconds += seconds;
	path->worked_s += step->worked_s * seconds / seconds_of(step->own_ns);
	path->hindered_s += step->hindered_s * seconds / seconds_of(step->own_ns);
	if (step_competed(accounts, step))
		path->competed_s += seconds;
	if (!by || !step_is_disturbed(accounts, step))
		return;
	ARRAY_REACH(path->shares, place)->disturbed_s += seconds;
	place = map_place(&places->disturbers, by->name, path->disturbers.count);
	ARRAY_REACH(path->disturbers, place)->name = by->name;
	ARRAY_REACH(path->disturbers, place)->seconds += seconds;
	path->disturbed_s += seconds;
}

/* What lies in the extent, or all if that is NULL, times a weight. */
static void add_steps(struct path *path, struct places *places, const struct host *host,
		      const struct path_steps *steps, const struct extent *extent, double weight)
{
	ARRAY_EACH (step, *steps) {
		int64_t length_ns = step->end_ns - step->begin_ns;
		int64_t inside_ns =
			extent ? extent_overlap_ns(extent, step->begin_ns - host->origin_ns,
						   step->end_ns - host->origin_ns)
			       : length_ns;

		if (inside_ns > 0 && step->own_ns > 0)
			add_step(path, places, &host->accounts, step,
				 weight * seconds_of(step->own_ns) * (double)inside_ns /
					 (double)length_ns);
	}
}

static struct stretch stretch_in(const struct host *host, const struct mark *mark,
				 const struct extent *extent)
{
	int64_t first_ns = extent->at[0].begin_ns, last_ns = extent->at[extent->count - 1].end_ns;

	return (struct stretch){clamp64(mark->begin_ns - host->origin_ns, first_ns, last_ns),
				clamp64(mark->end_ns - host->origin_ns, first_ns, last_ns)};
}

/* Spans of one name that ran side by side share their time. Returns whether any is off the path. */
static bool add_spans(struct path *path, struct places *places, const struct host *host, int phase)
{
	const struct extent *extent = phase_extent(host, phase);
	struct extent on_path = {0};
	double off_s = 0, weight;

	ARRAY_EACH (mark, host->marks) {
		struct stretch stretch;

		if (mark->phase != phase || extent->count == 0)
			continue;
		stretch = stretch_in(host, mark, extent);
		if (accounts_branch(&host->accounts, mark->span).count > 0)
			off_s += seconds_of(stretch.end_ns - stretch.begin_ns);
		else
			ARRAY_ADD(on_path, stretch);
	}
	extent_merge(&on_path);
	weight = extent_seconds(extent) / (off_s + extent_seconds(&on_path));
	if (off_s > 0)
		add_steps(path, places, host, &host->accounts.path, &on_path, weight);
	ARRAY_EACH (mark, host->marks) {
		struct path_steps own = mark->phase == phase && off_s > 0
						? accounts_branch(&host->accounts, mark->span)
						: (struct path_steps){0};

		add_steps(path, places, host, &own, extent, weight);
	}
	free(on_path.at);
	return off_s > 0;
}

/* The rule of usage_find(), for a path whose steps have lost their times. */
static double work_beside(const struct path *path, const struct phase_usage *usage)
{
	double worked_s = 0;

	for (int state = 0; state <= THREAD_DISK; state++)
		worked_s += usage->owners[OWNER_WORKLOAD].amounts[state] +
			    usage->owners[OWNER_SERVER].amounts[state] - path->states_s[state];
	return fmin(fmax(worked_s, 0), path->states_s[THREAD_SLEEP]);
}

static void find_hinderers(struct path *path, const struct accounts *accounts,
			   const struct phase_usage *usage)
{
	for (size_t i = 0; i < usage->accounts.count && path->hindered_s > 0; i++) {
		double taken_s =
			usage->accounts.at[i] ? usage->accounts.at[i]->amounts[AMOUNT_TAKEN] : 0;

		if (taken_s > 0 && accounts->at[i].owner == OWNER_OTHER)
			ARRAY_ADD(path->hinderers,
				  {*accounts->at[i].name ? accounts->at[i].name : "brief processes",
				   path->hindered_s * taken_s /
					   usage->owners[OWNER_OTHER].amounts[AMOUNT_TAKEN]});
	}
}

struct path path_in(struct dataset *dataset, const struct host *host, int phase)
{
	const struct phase_usage *usage = usage_in(host, phase);
	struct places places = {0};
	struct path path = {0};

	if (!usage || !host->accounts.at)
		return path;
	if (phase >= 0 && host->accounts.branches.count > 0 &&
	    add_spans(&path, &places, host, phase))
		path.worked_s = work_beside(&path, usage);
	else
		add_steps(&path, &places, host, &host->accounts.path,
			  usage->is_whole ? NULL : phase_extent(host, phase), 1);
	find_hinderers(&path, &host->accounts, usage);
	ARRAY_SORT(path.shares, by_share);
	ARRAY_SORT(path.disturbers, by_disturbance);
	ARRAY_SORT(path.hinderers, by_disturbance);
	dataset_keep(dataset, path.shares.at);
	dataset_keep(dataset, path.disturbers.at);
	dataset_keep(dataset, path.hinderers.at);
	map_free(&places.shares);
	map_free(&places.disturbers);
	return path;
}

bool path_is_disturbed(const struct path *path)
{
	return path_lost_s(path) > fmax(DISTURBED_SHARE * path->seconds, DISTURBED_LEAST_S);
}

const char *disturbers_name(struct dataset *dataset, const struct disturbers *disturbers)
{
	size_t count = disturbers->count;
	struct buffer text = {0};

	for (size_t i = 0; i < count && i < DISTURBERS_NAMED; i++)
		buffer_printf(&text, "%s%s",
			      i == 0           ? ""
			      : i + 1 == count ? " and "
					       : ", ",
			      disturbers->at[i].name);
	if (count > DISTURBERS_NAMED)
		buffer_printf(&text, " and %zu more", count - DISTURBERS_NAMED);
	return count > 0 ? dataset_keep(dataset, buffer_take(&text)) : "";
}

const char *path_name_disturbers(struct dataset *dataset, const struct path *path)
{
	return disturbers_name(dataset, path->hindered_s > path->disturbed_s ? &path->hinderers
									     : &path->disturbers);
}

void path_share_describe(const struct path_share *share, struct buffer *out)
{
	buffer_printf(out, "%s%s%s%s", share->program,
		      share->owner == OWNER_WORKLOAD ? ""
		      : share->owner == OWNER_SERVER ? " (server)"
						     : " (other)",
		      *share->program ? " " : "",
		      *share->program ? thread_state_words[share->state] : "not explained");
	if (*share->call)
		buffer_printf(out, " in %s", share->call);
	if (*share->by)
		buffer_printf(out, ", until %s woke it", share->by);
}
