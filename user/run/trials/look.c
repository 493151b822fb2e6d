#include "run/trials/look.h"

#include <errno.h>
#include <sys/mman.h>

#include "base/number.h"

static bool needs_quiet(const struct dataset *dataset, const struct counted_cases *cases)
{
	for (size_t i = 0; i < dataset->goals.count; i++)
		if (disturbance_bears_on(&cases->goals[i]) &&
		    !(cases->correction.is_applied && figure_is_wall_time(&cases->goals[i])))
			return cases->correction.obstacle != OBSTACLE_FOLLOWS;
	return false;
}

/* A round in which a trial failed stays, since another try would hide the failure. */
static void find_disturbed(const struct counted_cases *cases, struct look *look)
{
	size_t counts[COUNT_OF(look->is_disturbed)] = {0};

	ARRAY_EACH (counted, *cases) {
		for (size_t i = 0; i < counted->trials.count; i++) {
			int64_t round = counted->trials.at[i]->number;

			if (round < 1 || round > LOOK_ROUNDS_MOST)
				continue;
			counts[round]++;
			look->is_disturbed[round] |=
				path_is_disturbed(&counted->disturbances[i].path);
		}
	}
	for (size_t round = 0; round < COUNT_OF(counts); round++)
		look->is_disturbed[round] &= counts[round] == cases->count;
}

static int judge(struct analysis *analysis, const char *directory, double alpha, struct look *look)
{
	struct dataset *dataset = &analysis->dataset;
	struct counted_cases cases;

	if (analysis_open(analysis, &(struct strings){(char **)&directory, 1, 0}) < 0 ||
	    criteria_check_goals(&analysis->criteria, dataset) < 0)
		return EXIT_FAILURE;
	dataset->alpha = alpha;
	cases = cases_count(dataset);
	look->progress = comparisons_progress(dataset, &cases, &analysis->criteria);
	if (needs_quiet(dataset, &cases))
		find_disturbed(&cases, look);
	return EXIT_SUCCESS;
}

int look_take(struct trial_runner *runner, const char *directory, double alpha, struct look *look)
{
	struct look *shared = mmap(NULL, sizeof(*shared), PROT_READ | PROT_WRITE,
				   MAP_SHARED | MAP_ANONYMOUS, -1, 0);
	pid_t child;
	int status;

	if (shared == MAP_FAILED)
		return log_fail(-ENOMEM, "can't judge the trials: %s", strerror(errno));
	child = trial_fork_tied(runner);
	if (child == 0) {
		close(runner->lock);
		sigprocmask(SIG_SETMASK, &runner->signal_mask, NULL);
		log_skip_repeats(runner->told);
		_exit(judge(&runner->trials->analysis, directory, alpha, shared));
	}
	status = trial_await(runner, child, trial_signal_alone);
	trial_take_signals(runner);
	*look = *shared;
	munmap(shared, sizeof(*shared));
	if (status > EXIT_FAILURE && !runner->ended_by)
		log_line("judging the trials failed with status %d", status);
	return status == 0 ? 0 : -EINVAL;
}
