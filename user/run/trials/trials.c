#include "run/trials/trials.h"

#include <inttypes.h>

#include "analysis/statistics/student.h"
#include "base/clock.h"
#include "base/number.h"
#include "base/proc.h"
#include "base/shell.h"
#include "base/units.h"
#include "run/run.h"
#include "run/trials/look.h"
#include "run/trials/pace.h"
#include "run/trials/plan.h"
#include "run/trials/service.h"
#include "run/trials/worker.h"
#include "run/users.h"

const char *const step_names[STEPS] = {"prepare", "service", "ready", "cleanup"};

struct schedule {
	struct trials *trials;
	struct directory store;
	struct design design;
	struct trial_runner runner;
	struct worker worker;
	struct pace pace;
	ARRAY(struct planned_trial) pending;
	struct strings failed;
	bool is_warm, has_checked_goals, lacked_input;
};

static void add_pending(struct schedule *schedule, struct planned_trial trial)
{
	ARRAY_ADD(schedule->pending, trial);
	pace_of(&schedule->pace, &trial)->left++;
}

/* The rounds up to 0 are warm-ups. The caller frees the result. */
static struct planned_trial *list_round(const struct trials *trials, int64_t round)
{
	AUTO_FREE size_t *order = xcalloc(trials->cases.count, sizeof(*order));
	struct planned_trial *list = xcalloc(trials->cases.count, sizeof(*list));

	trial_plan_shuffle(trials, round, order);
	for (size_t i = 0; i < trials->cases.count; i++)
		list[i] = (struct planned_trial){&trials->cases.at[order[i]], max64(round, 0)};
	return list;
}

/* After an interruption, the caches may be cold again. */
static void plan_warmup(struct schedule *schedule)
{
	for (int64_t round = 1 - schedule->trials->warmup; round <= 0 && !schedule->is_warm;
	     round++) {
		AUTO_FREE struct planned_trial *list = list_round(schedule->trials, round);

		for (size_t i = 0; i < schedule->trials->cases.count; i++)
			add_pending(schedule, list[i]);
	}
	schedule->is_warm = true;
}

/* Counts the trials of the round that are there, and plans the others. */
static bool plan_round(struct schedule *schedule, int64_t round)
{
	AUTO_FREE struct planned_trial *list = list_round(schedule->trials, round);

	for (size_t i = 0; i < schedule->trials->cases.count; i++) {
		AUTO_FREE char *place = trial_store_place(&schedule->store, &list[i]);
		enum trial_state state = trial_store_outcome(&schedule->store, place).state;

		if (state == TRIAL_CUT &&
		    trial_store_set_aside(&schedule->store, &list[i], ASIDE_CUT) < 0)
			return false;
		if (state == TRIAL_FAILED)
			strings_add(&schedule->failed, place);
		if (state >= TRIAL_FAILED) {
			schedule->pace.finished++;
			continue;
		}
		plan_warmup(schedule);
		add_pending(schedule, list[i]);
	}
	return true;
}

static bool had_all_input(struct schedule *schedule, const char *place)
{
	schedule->lacked_input = trial_input_fell_short(&schedule->trials->input);
	return !schedule->lacked_input ||
	       log_fail(false, "more standard input has come than %s was given", place);
}

/* Returns whether the trials can go on. */
static bool carry_out(struct schedule *schedule, const struct planned_trial *trial)
{
	AUTO_FREE char *place = trial_store_place(&schedule->store, trial);
	AUTO_FREE char *directory = xasprintf("%s/%s", schedule->store.name, place);
	struct trial_runner *runner = &schedule->runner;
	int64_t began_ns = clock_now_ns();
	struct trial_outcome outcome;
	struct service service;
	enum service_end ending;
	int status;

	pace_begin_trial(&schedule->pace, trial, place);
	status = trial_prepare(runner, trial);
	if (runner->ended_by)
		return false;
	if (status != 0)
		return log_fail(false, "--prepare failed with status %d, so %s was not run", status,
				place);
	service = service_start(runner, trial);
	if (service.is_ready)
		status = worker_run(&schedule->worker, runner, trial, directory, service.keeper);
	ending = service_end(runner, &service);
	outcome = trial_store_outcome(&schedule->store, place);
	if (outcome.state < TRIAL_FAILED) {
		if (service.is_ready && !runner->ended_by)
			log_line("the run of %s did not finish, and ended with status %d", place,
				 status);
		return false;
	}
	if (ending == SERVICE_FAILED || !had_all_input(schedule, place)) {
		if (trial->number)
			trial_store_set_aside(&schedule->store, trial, ASIDE_CUT);
		return false;
	}
	if (outcome.state == TRIAL_FAILED && trial->number)
		strings_add(&schedule->failed, place);
	pace_end_trial(&schedule->pace, trial, place, &outcome, clock_now_ns() - began_ns);
	return ending == SERVICE_ENDED && !runner->ended_by;
}

static bool take_look(struct schedule *schedule, double alpha, struct look *look)
{
	int64_t began_ns = clock_now_ns();
	int error;

	pace_erase_bar(&schedule->pace);
	error = look_take(&schedule->runner, schedule->store.name, alpha, look);
	schedule->pace.spent_ns += clock_now_ns() - began_ns;
	schedule->has_checked_goals = true;
	return error == 0 && !schedule->runner.ended_by;
}

/* A misspelt goal shows after the first round, and not after the last. */
static bool check_goals(struct schedule *schedule, const struct planned_trial *done)
{
	const struct analysis *analysis = &schedule->trials->analysis;
	struct look look;

	if (schedule->has_checked_goals || done->number == 0 || schedule->failed.count > 0 ||
	    schedule->pace.finished % (int64_t)schedule->trials->cases.count != 0 ||
	    analysis->options.goals.count + analysis->criteria.thresholds.count == 0)
		return true;
	return take_look(schedule, SIGNIFICANCE, &look);
}

static bool run_pending(struct schedule *schedule)
{
	ARRAY_EACH (trial, schedule->pending)
		if (!carry_out(schedule, trial) || !check_goals(schedule, trial))
			return false;
	schedule->pending.count = 0;
	return true;
}

static bool is_spent(struct schedule *schedule)
{
	schedule->design.spent_ns = schedule->pace.spent_ns;
	return design_is_spent(&schedule->design, schedule->trials);
}

static bool save_design(struct schedule *schedule)
{
	schedule->design.spent_ns = schedule->pace.spent_ns;
	return trial_store_save_design(&schedule->store, &schedule->design) == 0;
}

/* The new runs count however they turn out. Returns how many rounds it ran, or -1 for a stop. */
static int repeat_disturbed(struct schedule *schedule, const struct look *look)
{
	const struct trials *trials = schedule->trials;
	int count = 0;

	for (int64_t round = 1; round <= LOOK_ROUNDS_MOST && !is_spent(schedule); round++) {
		if (!look->is_disturbed[round] ||
		    trial_store_was_repeated(&schedule->store, trials, round))
			continue;
		pace_erase_bar(&schedule->pace);
		log_line("other processes disturbed round %" PRId64
			 ", and that can't be corrected, so it is "
			 "run once more",
			 round);
		ARRAY_EACH (each, trials->cases) {
			if (trial_store_set_aside(&schedule->store,
						  &(struct planned_trial){each, round},
						  ASIDE_DISTURBED) < 0)
				return -1;
			schedule->pace.finished--;
		}
		if (!plan_round(schedule, round) || !run_pending(schedule))
			return -1;
		count++;
	}
	return count;
}

/* Ends the experiment, or takes it a step further. Returns false for a stop. */
static bool advance(struct schedule *schedule)
{
	struct design *design = &schedule->design;
	double alpha = look_alpha(design->rounds);
	struct look look = {.progress = PROGRESS_OPEN};
	int repeated = 0;

	if (!design->ending && is_spent(schedule)) {
		design->ending = ENDING_BUDGET;
		design->alpha = look_alpha_left(design->rounds);
		design->is_open = false;
		return true;
	}
	if (alpha > 0 && !take_look(schedule, alpha, &look))
		return false;
	if (!design->ending)
		repeated = repeat_disturbed(schedule, &look);
	if (repeated != 0)
		return repeated > 0;
	if (look.progress != PROGRESS_OPEN) {
		design->ending = look.progress == PROGRESS_DECIDED ? ENDING_DECIDED : ENDING_STUCK;
		design->alpha = alpha;
		design->is_open = false;
		return true;
	}
	design->ending = ENDING_NONE;
	design->alpha = look_alpha_left(++design->rounds);
	return save_design(schedule) && plan_round(schedule, design->rounds) &&
	       run_pending(schedule);
}

static void announce(const struct schedule *schedule)
{
	const struct trials *trials = schedule->trials;
	const struct design *design = &schedule->design;
	AUTO_FREE char *done = xasprintf("; %" PRId64 " done already", schedule->pace.finished);
	AUTO_FREE char *more = xasprintf(", and more for up to %s until the answer is clear",
					 units_duration(trials->budget_ns).text);

	log_line("%" PRId64 " round%s of %zu case%s in %s%s, shuffled with seed %" PRId64 "%s",
		 design->rounds, design->rounds == 1 ? "" : "s", trials->cases.count,
		 trials->cases.count == 1 ? "" : "s", schedule->store.name,
		 design->is_open ? more : "", trials->seed, schedule->pace.finished ? done : "");
}

static int tell_stop(const struct schedule *schedule)
{
	const struct pace *pace = &schedule->pace;
	AUTO_FREE char *total = xasprintf(" of %" PRId64, pace->total);
	AUTO_FREE char *named = xasprintf(" with -o %s", schedule->store.name);
	AUTO_FREE char *resume = xasprintf("the same command%s goes on from there",
					   schedule->trials->config.stream.output ? "" : named);

	return log_fail(
		schedule->runner.ended_by ? 128 + schedule->runner.ended_by : EXIT_RUN_FAILED,
		"stopped after %" PRId64 "%s trials; %s", pace->finished, pace->total ? total : "",
		schedule->lacked_input ? "start again in another directory, with "
					 "the input in a file or with </dev/null"
				       : resume);
}

static void tell_end(const struct schedule *schedule)
{
	static const char *const reasons[] = {
		[ENDING_DECIDED] = "every goal is decided",
		[ENDING_STUCK] = "more would not help, for the reason that the verdict gives",
		[ENDING_BUDGET] = "the budget is spent",
		[ENDING_COUNT] = NULL};
	const struct design *design = &schedule->design;

	if (!schedule->is_warm)
		log_line("nothing new was measured: %s already has all %" PRId64
			 " trials; to measure again, choose another directory with -o",
			 schedule->store.name, schedule->pace.finished);
	else if (schedule->pace.total == 0)
		log_line("ended after %" PRId64 " rounds: %s", design->rounds,
			 design->rounds >= LOOK_ROUNDS_MOST ? "--repeat auto makes no more"
							    : reasons[design->ending]);
}

static int conclude(const struct schedule *schedule, bool is_whole, struct strings *finished)
{
	const struct trials *trials = schedule->trials;
	const char *name = schedule->store.name, *lead = *name == '-' ? "./" : "";
	AUTO_FREE char *failed = shell_join(&schedule->failed), *next = NULL;
	AUTO_STRINGS struct strings words = {0};

	if (schedule->failed.count > 0)
		log_line("%zu of the trials failed, and compare leaves such trials out: %s; to run "
			 "one again, remove its directory and repeat the command",
			 schedule->failed.count, failed);
	if (!is_whole)
		return tell_stop(schedule);
	tell_end(schedule);
	strings_adopt(&words, trials->cases.count > 1 ? xasprintf("%s%s", lead, name)
						      : xasprintf("%s%s/%s/1", lead, name,
								  trials->cases.at[0].name));
	next = shell_join(&words);
	log_line("next: lockstep %s %s", trials->cases.count > 1 ? "report" : "summary", next);
	strings_add(finished, name);
	return schedule->failed.count > 0 ? EXIT_FAILURE : EXIT_SUCCESS;
}

static int follow(struct schedule *schedule, struct strings *finished)
{
	struct design *design = &schedule->design;
	bool goes_on = true;

	schedule->pace.spent_ns = design->spent_ns;
	schedule->pace.total =
		design->is_open ? 0 : design->rounds * (int64_t)schedule->trials->cases.count;
	for (int64_t round = 1; round <= design->rounds; round++)
		if (!plan_round(schedule, round))
			return EXIT_RUN_FAILED;
	if (!save_design(schedule))
		return EXIT_RUN_FAILED;
	if (schedule->pending.count > 0 || (design->is_open && !design->ending))
		announce(schedule);
	schedule->runner.lock = schedule->store.fd;
	trial_runner_begin(&schedule->runner);
	goes_on = run_pending(schedule);
	while (goes_on && design->is_open)
		goes_on = advance(schedule);
	worker_end(&schedule->worker, &schedule->runner);
	pace_erase_bar(&schedule->pace);
	goes_on &= save_design(schedule);
	trial_runner_end(&schedule->runner);
	return conclude(schedule, goes_on && !schedule->runner.ended_by, finished);
}

int trials_execute(struct trials *trials, const struct collector_specs *specs,
		   struct strings *finished)
{
	struct user caller = {0}, workload_user = {0};
	struct schedule schedule = {
		.trials = trials,
		.runner = {.trials = trials, .user = &workload_user},
		.pace.trials = trials,
	};
	int status = EXIT_RUN_FAILED;

	trials->input.file = -1;
	if (run_find_users(&trials->config, &caller, &workload_user) == 0 &&
	    trial_input_open(&trials->input) == 0 &&
	    trial_store_open(&schedule.store, trials, specs, &caller) == 0) {
		schedule.design = trial_store_design(&schedule.store, trials);
		status = follow(&schedule, finished);
		trial_store_close(&schedule.store);
	}
	trial_input_close(&trials->input);
	strings_free(&schedule.failed);
	FREE_ALL(schedule.pending.at, schedule.pace.cases.at);
	user_free(&caller);
	user_free(&workload_user);
	if (schedule.runner.ended_by == SIGINT)
		proc_die_of(SIGINT);
	return status;
}
