#include "analysis/summary/cost.h"

#include <inttypes.h>

#include "analysis/statistics/path.h"
#include "base/number.h"
#include "dataset/phases.h"
#include "dataset/usage.h"
#include "quantity/quantity.h"

/* The accounts begin up to this much CPU time before the workload's exec. */
#define SLACK_S 0.005
/* wait4() lacks what threads use as they exit, which can be this much of the CPU time. */
#define SLACK_SHARE 0.1

const char *const cost_names[COST_FIGURES] = {
	"cpu_s", "max_rss_bytes", "read_bytes", "write_bytes", "wall_s", "user_s", "system_s"};

static const char *note_on(struct dataset *dataset, const struct outcome *outcome)
{
	if (!outcome->has_cost)
		return outcome->status != NO_STATUS
			       ? "the release that made this run recorded only its time"
			       : "its end was not recorded, so this is its time so far";
	if (outcome->cost.orphans == 0)
		return NULL;
	return KEPT_TEXT(dataset,
			 "it did not wait for %" PRId64
			 " of its processes, which are in none of these figures: %" PRId64
			 " ran on, and the others used %s of CPU time",
			 outcome->cost.orphans, outcome->cost.orphans_running,
			 quantity(seconds_of(outcome->cost.orphans_cpu_ns), "s").text);
}

static void take_usage(struct cost *cost, const struct usage *usage)
{
	const double figures[COST_FIGURES] = {usage->cpu_s,
					      usage->peak_bytes,
					      usage->amounts[AMOUNT_READ_BYTES],
					      usage->amounts[AMOUNT_WRITE_BYTES],
					      cost->figures[COST_WALL],
					      usage->cpu_s - usage->system_s,
					      usage->system_s};

	cost->memory_is_bound &= cost->figures[COST_MEMORY] >= usage->peak_bytes;
	for (int i = 0; i < COST_FIGURES; i++)
		cost->figures[i] =
			i == COST_MEMORY ? fmax(figures[i], cost->figures[i]) : figures[i];
}

/* wait4() knows only the processes that were waited for. */
static void add_unwaited(struct dataset *dataset, const struct workload_cost *own,
			 const struct phase_usage *whole, struct cost *cost)
{
	const struct usage *all = &whole->owners[OWNER_WORKLOAD];
	double more_s = all->cpu_s - cost->figures[COST_CPU];

	if (more_s >
	    (own->orphans > 0 || whole->has_elders ? 0 : SLACK_S + SLACK_SHARE * all->cpu_s)) {
		cost->note =
			KEPT_TEXT(dataset,
				  "%s of the CPU time is that of processes that it did not wait "
				  "for, such as daemons or other ranks%s",
				  quantity(more_s, "s").text,
				  own->orphans_running > 0
					  ? "; some ran on after its end, and that is not counted"
					  : "");
		take_usage(cost, all);
		return;
	}
	if (own->orphans > 0)
		cost->note = own->orphans_running > 0 ? "some of its processes ran on after its "
							"end, and that is not counted"
						      : NULL;
	cost->figures[COST_CPU] += fmax(more_s - SLACK_S, 0);
	cost->figures[COST_SYSTEM] += fmax(more_s - SLACK_S, 0);
}

static struct cost cost_of_pid(struct dataset *dataset, const char *pid,
			       const struct phase_usage *whole)
{
	struct cost cost = {true,
			    KEPT_TEXT(dataset, "process %s", pid),
			    NO_STATUS,
			    {[COST_WALL] = whole->seconds},
			    .note = "its peak memory is that of its whole life",
			    NAN};

	take_usage(&cost, &whole->owners[OWNER_WORKLOAD]);
	return cost;
}

static double quiet_seconds(struct dataset *dataset, const struct host *host, double wall_s)
{
	struct path path = path_in(dataset, host, PHASE_WHOLE);

	return path.seconds > 0 ? wall_s - path.disturbed_s : NAN;
}

struct cost cost_of_host(struct dataset *dataset, const struct host *host)
{
	const struct workload_cost *own = &host->outcome.cost;
	const struct phase_usage *whole = usage_in(host, PHASE_WHOLE);
	const char *pid = json_string_value(
		json_object_get(json_object_get(host->manifest, "config"), "pid"));
	struct cost cost = {host->outcome.has_cost || host_has_workload(host),
			    host->command,
			    host->outcome.status,
			    {((double)own->user_ns + (double)own->system_ns) / SECOND,
			     (double)own->max_rss_bytes, (double)own->read_bytes,
			     (double)own->write_bytes, seconds_of(own->wall_ns),
			     seconds_of(own->user_ns), seconds_of(own->system_ns)},
			    own->max_rss_is_bound,
			    note_on(dataset, &host->outcome),
			    NAN};

	for (int i = 0; i < COST_FIGURES && !host->outcome.has_cost; i++)
		cost.figures[i] =
			i == COST_WALL && cost.has_workload
				? seconds_of(host->workload.end_ns - host->workload.begin_ns)
				: NAN;
	if (whole && pid && !cost.has_workload)
		return cost_of_pid(dataset, pid, whole);
	if (whole && whole->is_whole)
		cost.quiet_s = quiet_seconds(dataset, host, cost.figures[COST_WALL]);
	if (whole && whole->is_whole && host->outcome.has_cost)
		add_unwaited(dataset, own, whole, &cost);
	return cost;
}

static void add_host(struct cost *all, const struct cost *one)
{
	if (one->figures[COST_MEMORY] > all->figures[COST_MEMORY])
		all->memory_is_bound = one->memory_is_bound;
	for (int i = 0; i < COST_FIGURES; i++) {
		double a = all->figures[i], b = one->figures[i];

		all->figures[i] =
			(i == COST_WALL || i == COST_MEMORY) && !isnan(a + b) ? fmax(a, b) : a + b;
	}
	all->status = one->status != 0 ? one->status : all->status;
	all->note = all->note ?: one->note;
	all->quiet_s = isnan(all->quiet_s + one->quiet_s) ? NAN : fmax(all->quiet_s, one->quiet_s);
}

struct cost cost_of_servers(struct dataset *dataset, const struct trial *trial)
{
	struct cost all = {.status = NO_STATUS, .quiet_s = NAN};
	double most_s = -1;

	ARRAY_EACH (host, trial->hosts) {
		const struct phase_usage *whole = usage_in(*host, PHASE_WHOLE);
		struct cost one = {.figures[COST_WALL] = whole ? whole->seconds : 0};

		if (!whole || whole->owners[OWNER_SERVER].processes == 0)
			continue;
		take_usage(&one, &whole->owners[OWNER_SERVER]);
		add_host(&all, &one);
		all.has_workload = true;
		for (size_t i = 0; i < whole->accounts.count; i++) {
			const struct account *account = &(*host)->accounts.at[i];

			if (account->owner != OWNER_SERVER || !whole->accounts.at[i] ||
			    whole->accounts.at[i]->cpu_s <= most_s)
				continue;
			most_s = whole->accounts.at[i]->cpu_s;
			all.command = KEPT_TEXT(dataset, "%s", account->name);
		}
	}
	return all;
}

struct cost cost_of_trial(struct dataset *dataset, const struct trial *trial)
{
	struct cost all = {0};

	ARRAY_EACH (host, trial->hosts) {
		struct cost one = cost_of_host(dataset, *host);

		if (!all.has_workload)
			all = one;
		else if (one.has_workload)
			add_host(&all, &one);
	}
	return all;
}
