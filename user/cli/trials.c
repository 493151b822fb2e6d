#include "run/trials/trials.h"

#include "base/log.h"
#include "base/text.h"
#include "base/units.h"
#include "cli/comparing.h"
#include "cli/run_config.h"
#include "mask/mask.h"
#include "run/run.h"
#include "run/trials/plan.h"
#include "run/trials/sweep.h"

#define BUDGET_DEFAULT_NS (60 * SECOND)

#define FIELD(name) offsetof(struct trials, name)

static const struct option_spec own_options[] = {
	{"case", 0, OPTION_LIST, "NAME=LINE", FIELD(case_options),
	 .help = "a shell command line to measure, and the name of its directory; give one for "
		 "each case"},
	{"param", 0, OPTION_LIST, "NAME=A,B,C", FIELD(param_options),
	 .help = "run each case once for each value, with {NAME} replaced in its commands; several "
		 "give every combination"},
	{"repeat", 0, OPTION_TEXT, "auto|N", FIELD(repeat_option), .initial = "auto",
	 .help = "the number of rounds, each with one trial of every case. auto is five, and with "
		 "several cases more, until every goal and gate is decided"},
	{"budget", 0, OPTION_DURATION, "D", FIELD(budget_ns), .least = MS,
	 .help = "the time after which --repeat auto adds no more rounds (default: 1m)"},
	{"warmup", 0, OPTION_INTEGER, "N", FIELD(warmup), .initial = "0", .most = 100000,
	 .help = "rounds that come first, and do not count"},
	{"prepare", 0, OPTION_TEXT, "LINE", FIELD(steps[STEP_PREPARE]),
	 .help = "a shell command line that runs before each trial and warm-up, and is not "
		 "measured"},
	{"service", 0, OPTION_TEXT, "LINE", FIELD(steps[STEP_SERVICE]),
	 .help = "a server that is started before each trial, and ended after it"},
	{"ready", 0, OPTION_TEXT, "LINE", FIELD(steps[STEP_READY]),
	 .help = "a command line that succeeds once the service serves; it is tried until it does"},
	{"ready-timeout", 0, OPTION_DURATION, "D", FIELD(ready_timeout_ns), .initial = "30s",
	 .least = MS, .help = "how long the service may take to get ready"},
	{"cleanup", 0, OPTION_TEXT, "LINE", FIELD(steps[STEP_CLEANUP]),
	 .help = "a command line that runs after each trial, once its service has ended"},
	{"goal", 0, OPTION_LIST, "[min:|max:]COLUMN", FIELD(analysis.options.goals),
	 .help = "a column to judge by; repeat it for several (default: a captured benchmark's "
		 "throughput, or else wall_s)"},
	{"margin", 0, OPTION_TEXT, "PERCENT", FIELD(analysis.criteria.margin),
	 .help = "call two cases the same if they are shown to be this close (default: 2%)"},
	{"fail-above", 0, OPTION_LIST, "[GOAL=]PERCENT", FIELD(analysis.criteria.thresholds),
	 .help = FAIL_ABOVE_HELP},
	{"seed", 0, OPTION_INTEGER, "N", FIELD(seed), .most = UINT32_MAX,
	 .help = "the seed of the order within the rounds (default: the one in DIR, or a new one)"},
	{0},
};

static const struct option_spec *const own_tables[] = {own_options, NULL};

/* Cases are read from the arguments, because with a config file the options are applied twice. */
static int read_cases(const struct arguments *arguments, struct trials *trials)
{
	for (size_t i = 0; i < arguments->names.count; i++)
		if (strcmp(arguments->names.items[i], "case") == 0 &&
		    trial_plan_add_case(trials, arguments->values.items[i]) < 0)
			return -1;
	if (arguments->has_trailing || trials->cases.count == 0)
		return log_fail(-1,
				"give each workload as a case, such as --case fast='make -j8'%s",
				arguments->has_trailing ? ", and not after --" : "");
	/* While the config is checked, the first case stands in for all of them. */
	strings_add(&trials->config.workload, trials->cases.at[0].name);
	return 0;
}

static int check(struct config *config)
{
	char *output = config->stream.output;

	if (stream_config_has_ring(&config->stream))
		return log_fail(-1, "a trial must be stored whole, so --ring-size and --ring-time "
				    "are only for lockstep run");
	for (size_t end = output ? strlen(output) : 0; end > 1 && output[end - 1] == '/'; end--)
		output[end - 1] = '\0';
	config->is_trial = true;
	return 0;
}

static int read_repeat(struct trials *trials)
{
	static const struct option_spec count = {"repeat",      0,          OPTION_INTEGER,     "N",
						 FIELD(repeat), .least = 1, .most = REPEAT_MOST};
	AUTO_BUFFER struct buffer why = {0};

	if (strcmp(trials->repeat_option, "auto") == 0) {
		trials->budget_ns = trials->budget_ns ?: BUDGET_DEFAULT_NS;
		return 0;
	}
	if (option_set(&count, trials, trials->repeat_option, &why) < 0)
		return log_fail(-1, "--repeat: %s; give a number of rounds, or auto", why.data);
	return trials->budget_ns
		       ? log_fail(-1, "--budget is only for --repeat auto; leave one of them out")
		       : 0;
}

static int read_own_options(const struct arguments *arguments, struct trials *trials)
{
	struct analysis *analysis = &trials->analysis;

	/* With a config file, the options were applied twice. */
	for (const struct option_spec *spec = own_options; spec->name && trials->config.file;
	     spec++) {
		struct strings *list = (struct strings *)((char *)trials + spec->offset);

		if (spec->kind != OPTION_LIST)
			continue;
		strings_free(list);
		for (size_t i = 0; i < arguments->names.count; i++)
			if (strcmp(arguments->names.items[i], spec->name) == 0)
				strings_add(list, arguments->values.items[i]);
	}
	analysis->options.joining = JOIN_BY_SOURCE;
	if (read_repeat(trials) < 0 || sweep_expand(trials) < 0 ||
	    analysis_read_options(analysis) < 0)
		return -1;
	trials->shares_shell = trial_plan_needs_shell(trials);
	if (trials->cases.count < 2 && analysis->criteria.thresholds.count > 0)
		return log_fail(-1, "--fail-above needs two cases to compare");
	return 0;
}

/* Without a gate, the comparison has no say in the exit status. */
static int run_and_compare(struct trials *trials, const struct collector_specs *specs)
{
	AUTO_STRINGS struct strings finished = {0};
	int status = trials_execute(trials, specs, &finished), verdict;

	if (finished.count == 0 || trials->cases.count < 2)
		return status;
	verdict = compare_sources(&trials->analysis, &finished, false);
	if (trials->analysis.criteria.thresholds.count == 0)
		return status;
	return verdict == EXIT_USAGE ? EXIT_RUN_FAILED : verdict ?: status;
}

static void print_command(const char *kind, const char *name, const char *command)
{
	AUTO_FREE char *masked = mask_line(command);
	AUTO_BUFFER struct buffer printable = {0};

	text_add_printable(&printable, masked, strlen(masked));
	printf("# %s%s = %s\n", kind, name, buffer_text(&printable));
}

static int print_plan(struct trials *trials, const struct collector_specs *specs)
{
	for (enum step step = 0; step < STEPS; step++)
		if (trials->steps[step])
			print_command(step_names[step], "", trials->steps[step]);
	ARRAY_EACH (each, trials->cases)
		print_command("case ", each->name, each->command);
	strings_free(&trials->config.workload);
	collector_specs_print(&trials->config, specs);
	return EXIT_SUCCESS;
}

static int run_trials(const struct arguments *arguments)
{
	struct trials trials = {.seed = NO_SEED};
	struct config *config = &trials.config;
	struct collector_specs specs = {0};
	int status = EXIT_RUN_FAILED;

	config_init(config);
	options_init(own_tables, &trials);
	if (read_cases(arguments, &trials) == 0 && run_read_config(arguments, config) == 0 &&
	    check(config) == 0 && read_own_options(arguments, &trials) == 0 &&
	    collector_specs_resolve(&specs, config) == 0)
		status = config->dry_run ? print_plan(&trials, &specs)
					 : run_and_compare(&trials, &specs);
	trial_plan_free_cases(&trials.cases);
	strings_free(&trials.secrets);
	analysis_free(&trials.analysis);
	collector_specs_free(&specs);
	options_free(own_tables, &trials);
	config_free(config);
	return status;
}

static const struct command command = {
	.name = "trials",
	.order = 12,
	.usage = "[OPTIONS] [COLLECTOR...] --case NAME=LINE...",
	.summary = "run several cases in shuffled rounds, and compare them",
	.description =
		"Runs each case once in every round, until the comparison is clear, and prints it. "
		"It leaves ordinary runs in DIR/NAME/1, DIR/NAME/2 and so on, where DIR is -o or "
		"is "
		"named after the time. It takes the collectors and the options of lockstep run. "
		"Every "
		"command gets $LOCKSTEP_CASE and $LOCKSTEP_TRIAL, which is 0 in a warm-up.\n\n"
		"Every trial gets the same standard input. A failure before a | fails the trial, "
		"and what a trial leaves running is ended.\n\n"
		"After an interruption, the same command with -o DIR goes on from what is there, "
		"and "
		"a higher --repeat adds rounds. Other cases, collectors or options, or another "
		"working directory, need another DIR.\n\n"
		"The exit status is 1 if a trial failed; 125 if --prepare, the service, --cleanup "
		"or "
		"lockstep itself did; and 128 plus the signal after an interruption. With "
		"--fail-above, it is 3 or 4 where that of lockstep compare is.",
	.examples = "sudo lockstep trials --case main=./old --case pr=./new --fail-above 3%\n"
		    "lockstep trials -o exp --prepare 'make clean' --param j=4,8 --case make='make "
		    "-j{j}'\n"
		    "sudo lockstep trials -o db --repeat 10 --warmup 1 --capture pgbench --case "
		    "c4='pgbench -P 1 -T 30 -c 4' --case c8='pgbench -P 1 -T 30 -c 8'",
	.options = (const struct option_spec *const[]){own_options, stream_options, timing_options,
						       NULL},
	.operands_most = SIZE_MAX,
	.takes_trailing = true,
	.usage_status = EXIT_RUN_FAILED,
	.main = run_trials,
};
COMMAND(command);
