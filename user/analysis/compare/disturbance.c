#include "analysis/compare/disturbance.h"

#include "analysis/compare/counted.h"
#include "analysis/statistics/student.h"
#include "analysis/summary/cost.h"
#include "dataset/phases.h"
#include "dataset/usage.h"

/* If no trial is disturbed, and no case lost this share, there is nothing to correct. */
#define CORRECTED_SHARE_LEAST 0.01
/* Fewer runs can't show whether the wall time grows with the disturbance. */
#define RUNS_LEAST 3
/* Shares of a case's quiet time. The stages of a pipeline wait for each other's CPU a little. */
#define WORKED_SHARE_MOST 0.1
#define COMPETED_SHARE_MOST 0.2
#define THROTTLED_SHARE_MOST 0.05
/*
 * A sound correction narrows the spread of the runs. Work to a deadline takes the same time
 * whatever it loses, so there it widens it. The scheduler's slices alone can do that to a small
 * spread.
 */
#define SPREAD_FACTOR 2
#define SPREAD_SHARE_LEAST 0.02
/* A spread that is less than this share of the loss may come from the start of a program alone. */
#define TELLING_SHARE_LEAST 0.2
/* A program that follows the case matters if it takes this share of the time more from one. */
#define FOLLOWER_SHARE_LEAST 0.005
/* A steady neighbour's demand differs by less than this, through the edges of the trials. */
#define DEMAND_CHANGE_LEAST 0.03
#define FOLLOWS_ALPHA 0.005
/* Less evidence will do for a program that is all but idle in one case. */
#define IDLE_DEMAND_SHARE 0.2
#define UNEVEN_SHARE_LEAST 0.02

bool disturbance_path_is_timer(const struct path *path)
{
	return path->worked_s > WORKED_SHARE_MOST * (path->seconds - path->disturbed_s);
}

struct disturbance disturbance_of(struct dataset *dataset, const struct trial *trial)
{
	const struct host *host = trial->hosts.at[0];
	struct cost cost = cost_of_trial(dataset, trial);
	struct disturbance own = {.wall_s = cost.figures[COST_WALL], cost.quiet_s, NAN};

	/* Hosts wait for each other, which no one host's path shows. */
	if (trial->hosts.count > 1 || dataset->is_part || !(cost.quiet_s > 0))
		return own;
	own.path = path_in(dataset, host, PHASE_WHOLE);
	own.share = path_lost_s(&own.path) / own.wall_s;
	return own;
}

bool disturbance_bears_on(const struct figure *goal)
{
	if (figure_is_wall_time(goal) || figure_is_throughput(goal))
		return true;
	return goal->group == FIGURE_COST && strcmp(goal->column, cost_names[COST_CPU]) != 0 &&
	       unit_parse(goal->unit).dimension == DIMENSION_TIME;
}

double disturbance_mean_share(const struct counted_case *counted)
{
	double sum = 0;

	for (size_t i = 0; i < counted->trials.count; i++)
		sum += fmax(counted->disturbances[i].share, 0);
	return sum / fmax((double)counted->trials.count, 1);
}

static double mean_of(const struct numbers *values)
{
	double sum = 0;

	ARRAY_EACH (value, *values)
		sum += *value;
	return sum / (double)values->count;
}

/* The standard deviations of a case's times. */
struct spreads {
	double raw_s, quiet_s;
	double lost_s; /* the mean */
};

static struct spreads spreads_of(const struct counted_case *counted)
{
	const struct disturbance *all = counted->disturbances;
	double count = (double)counted->trials.count, wall_s = 0, quiet_s = 0, raw = 0, quiet = 0;

	for (size_t i = 0; i < counted->trials.count; i++) {
		wall_s += all[i].wall_s / count;
		quiet_s += all[i].quiet_s / count;
	}
	for (size_t i = 0; i < counted->trials.count; i++) {
		raw += pow(all[i].wall_s - wall_s, 2);
		quiet += pow(all[i].quiet_s - quiet_s, 2);
	}
	return (struct spreads){sqrt(raw / (count - 1)), sqrt(quiet / (count - 1)),
				wall_s - quiet_s};
}

static enum obstacle find_own_obstacle(const struct counted_case *counted)
{
	struct spreads spreads = spreads_of(counted);
	struct path sum = {0};
	double quiet_s;

	for (size_t i = 0; i < counted->trials.count; i++) {
		const struct path *path = &counted->disturbances[i].path;

		if (path->seconds == 0)
			return OBSTACLE_NO_PATH;
		sum.seconds += path->seconds;
		sum.disturbed_s += path->disturbed_s;
		sum.worked_s += path->worked_s;
		sum.competed_s += path->competed_s;
		sum.states_s[THREAD_THROTTLED] += path->states_s[THREAD_THROTTLED];
	}
	quiet_s = sum.seconds - sum.disturbed_s;
	if (disturbance_path_is_timer(&sum))
		return OBSTACLE_DEADLINE;
	if (sum.competed_s > COMPETED_SHARE_MOST * quiet_s)
		return OBSTACLE_COMPETED;
	if (sum.states_s[THREAD_THROTTLED] > THROTTLED_SHARE_MOST * quiet_s)
		return OBSTACLE_THROTTLED;
	if (counted->trials.count > 0 && counted->trials.count < RUNS_LEAST)
		return OBSTACLE_FEW_RUNS;
	if (spreads.quiet_s > fmax(SPREAD_FACTOR * spreads.raw_s,
				   SPREAD_SHARE_LEAST * quiet_s / (double)counted->trials.count))
		return OBSTACLE_DEADLINE;
	return OBSTACLE_NONE;
}

/* Its runnable threads. Unlike its CPU time, that does not depend on what the workload leaves it.
 */
static double demand_in(const struct counted_case *counted, size_t trial, const char *program)
{
	const struct host *host = counted->trials.at[trial]->hosts.at[0];
	const struct phase_usage *usage = usage_in(host, PHASE_WHOLE);

	for (size_t i = 0; usage && i < usage->accounts.count; i++) {
		const struct usage *own = usage->accounts.at[i];

		if (own && host->accounts.at[i].owner == OWNER_OTHER &&
		    strcmp(host->accounts.at[i].name, program) == 0)
			return (own->amounts[THREAD_RUNNING] + own->amounts[THREAD_CPU]) /
			       usage->seconds;
	}
	return usage ? 0 : NAN;
}

static double taken_by(const struct disturbers *disturbers, const char *program)
{
	ARRAY_EACH (disturber, *disturbers)
		if (strcmp(disturber->name, program) == 0)
			return disturber->seconds;
	return 0;
}

/* What that program took; with NULL, what all did. */
static double share_lost_in(const struct counted_case *counted, size_t trial, const char *program)
{
	const struct disturbance *own = &counted->disturbances[trial];

	if (!program || isnan(own->share))
		return own->share;
	return (taken_by(&own->path.disturbers, program) +
		taken_by(&own->path.hinderers, program)) /
	       own->wall_s;
}

static struct matched match(const struct counted_case *const cases[2], const char *program,
			    double (*value)(const struct counted_case *, size_t, const char *))
{
	double *values[2];
	struct matched matched;

	for (int of = BASE; of <= OTHER; of++) {
		values[of] = xcalloc(cases[of]->trials.count + 1, sizeof(double));
		for (size_t i = 0; i < cases[of]->trials.count; i++)
			values[of][i] = value(cases[of], i, program);
	}
	matched = cases_match(cases, values);
	FREE_ALL(values[BASE], values[OTHER]);
	return matched;
}

static double rise_of(const struct samples *samples)
{
	return mean_of(&samples->of[OTHER]) - mean_of(&samples->of[BASE]);
}

bool disturbance_follows(const struct samples *demands, size_t comparisons)
{
	struct shift shift = shift_of_means(demands);
	double least = fmin(shift.centres[BASE], shift.centres[OTHER]);
	double most = fmax(shift.centres[BASE], shift.centres[OTHER]);

	return least < (1 - DEMAND_CHANGE_LEAST) * most &&
	       shift_p(&shift) < (least < IDLE_DEMAND_SHARE * most
					  ? SIGNIFICANCE
					  : FOLLOWS_ALPHA / (double)comparisons);
}

/* Puts it in `found` if it follows a case, and takes more of that than `most`. */
static void judge_program(const struct counted_case *const cases[2], const char *program,
			  size_t comparisons, struct correction *found, double *most)
{
	struct matched demands = match(cases, program, demand_in);
	struct matched losses = match(cases, program, share_lost_in);
	double taken = copysign(1, rise_of(&demands.samples)) * rise_of(&losses.samples);

	if (taken > *most && disturbance_follows(&demands.samples, comparisons)) {
		*most = taken;
		found->obstacle = demands.samples.is_paired ? OBSTACLE_FOLLOWS : OBSTACLE_UNEVEN;
		found->follower = program;
	}
	matched_free(&demands);
	matched_free(&losses);
}

/* The `other` programs that ran for long enough to matter in some trial. */
static void list_others(const struct host *host, struct map *seen, struct texts *programs)
{
	const struct phase_usage *usage = usage_in(host, PHASE_WHOLE);

	for (size_t i = 0; usage && i < usage->accounts.count; i++) {
		const struct account *account = &host->accounts.at[i];

		if (account->owner == OWNER_OTHER && usage->accounts.at[i] &&
		    usage->accounts.at[i]->amounts[THREAD_RUNNING] >
			    FOLLOWER_SHARE_LEAST * usage->seconds &&
		    map_place(seen, account->name, programs->count) == programs->count)
			ARRAY_ADD(*programs, account->name);
	}
}

/* Of the process with that pid. */
static double cpus_used_in(const struct counted_case *counted, size_t trial, const char *pid)
{
	const struct phase_usage *usage =
		usage_in(counted->trials.at[trial]->hosts.at[0], PHASE_WHOLE);

	if (!usage)
		return NAN;
	ARRAY_EACH (process, usage->busy_others)
		if (process->pid == atol(pid))
			return process->cpu_s / usage->seconds;
	return 0;
}

/*
 * A busy namesake hides a daemon in its program's demand. A single process has only its CPU time,
 * which depends on what the workload leaves it, so it must be all but idle in one case.
 */
static bool process_follows(const struct counted_case *const cases[2], const char *pid,
			    const char *program, size_t comparisons)
{
	struct matched used = match(cases, pid, cpus_used_in);
	struct matched losses = match(cases, program, share_lost_in);
	struct shift shift = shift_of_means(&used.samples);
	int busier = shift.centres[OTHER] > shift.centres[BASE] ? OTHER : BASE;
	bool follows =
		shift.is_paired && shift_p(&shift) < FOLLOWS_ALPHA / (double)comparisons &&
		shift.centres[BASE + OTHER - busier] < IDLE_DEMAND_SHARE * shift.centres[busier] &&
		mean_of(&losses.samples.of[busier]) > FOLLOWER_SHARE_LEAST;

	matched_free(&used);
	matched_free(&losses);
	return follows;
}

/* `seen` has the pids that have been judged. */
static void judge_processes(const struct counted_cases *cases, const struct host *host,
			    struct map *seen, struct correction *found)
{
	const struct phase_usage *usage = usage_in(host, PHASE_WHOLE);

	for (size_t at = 0; usage && at < usage->busy_others.count && !found->obstacle; at++) {
		const struct busy_other *process = &usage->busy_others.at[at];
		AUTO_FREE char *pid = xasprintf("%d", process->pid);

		if (map_get(seen, pid) >= 0)
			continue;
		map_set(seen, pid, 0);
		for (size_t i = 1; i < cases->count; i++)
			if (process_follows(
				    (const struct counted_case *[]){cases->at, &cases->at[i]}, pid,
				    process->name, cases->count - 1))
				*found = (struct correction){.obstacle = OBSTACLE_FOLLOWS,
							     .follower = process->name};
	}
}

static struct correction find_follower(const struct dataset *dataset,
				       const struct counted_cases *cases)
{
	struct correction found = {0};
	struct texts programs = {0};
	struct map seen = {0}, pids = {0};
	double most = FOLLOWER_SHARE_LEAST;

	ARRAY_EACH (host, dataset->hosts)
		list_others(*host, &seen, &programs);
	ARRAY_EACH (program, programs)
		for (size_t i = 1; i < cases->count; i++)
			judge_program((const struct counted_case *[]){cases->at, &cases->at[i]},
				      *program, cases->count - 1, &found, &most);
	ARRAY_EACH (host, dataset->hosts)
		judge_processes(cases, *host, &pids, &found);
	map_free(&seen);
	map_free(&pids);
	free(programs.at);
	return found;
}

/* Whether its runs took longer when they lost more. */
static bool shows_soundness(const struct counted_case *counted)
{
	struct spreads spreads = spreads_of(counted);

	return disturbance_mean_share(counted) <= UNEVEN_SHARE_LEAST ||
	       spreads.raw_s >=
		       fmax(SPREAD_FACTOR * spreads.quiet_s, TELLING_SHARE_LEAST * spreads.lost_s);
}

static bool is_worth_correcting(const struct counted_case *counted)
{
	for (size_t i = 0; i < counted->trials.count; i++)
		if (path_is_disturbed(&counted->disturbances[i].path))
			return true;
	return disturbance_mean_share(counted) >= CORRECTED_SHARE_LEAST;
}

struct correction correction_choose(const struct dataset *dataset,
				    const struct counted_cases *cases)
{
	struct correction correction = find_follower(dataset, cases);

	if (cases->count < 2 || !dataset_find_goal(dataset, cost_names[COST_WALL]))
		return correction;
	ARRAY_EACH (counted, *cases) {
		correction.obstacle = correction.obstacle ?: find_own_obstacle(counted);
		correction.is_applied |= is_worth_correcting(counted);
		correction.is_unproven |= !shows_soundness(counted);
	}
	correction.is_applied &= !correction.obstacle;
	return correction;
}

bool disturbance_differs(const struct counted_case *const cases[2])
{
	struct matched shares = match(cases, NULL, share_lost_in);
	struct shift shift = shift_of_means(&shares.samples);

	matched_free(&shares);
	/* Outside rounds, an interval does not allow for what chance gave either group. */
	return fabs(shift.estimate) > UNEVEN_SHARE_LEAST &&
	       (!shift.is_paired || shift_p(&shift) < SIGNIFICANCE);
}
