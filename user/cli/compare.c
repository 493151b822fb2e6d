#include "analysis/analysis.h"
#include "analysis/compare/figures.h"
#include "base/log.h"
#include "cli/command.h"
#include "cli/comparing.h"
#include "view/json/comparison_json.h"
#include "view/text/comparison_text.h"

#define EXIT_WORSE 3
#define EXIT_UNDECIDED 4

struct settings {
	struct analysis analysis;
	bool json;
};

#define FIELD(name) offsetof(struct settings, name)

static const struct option_spec options[] = {
	{"fail-above", 0, OPTION_LIST, "[GOAL=]PERCENT", FIELD(analysis.criteria.thresholds),
	 .help = FAIL_ABOVE_HELP},
	{"json", 0, OPTION_SWITCH, NULL, FIELD(json),
	 .help = "a JSON object for each other case, with every figure"},
	{0},
};

static const struct option_spec *const tables[] = {dataset_goal_options, analysis_margin_options,
						   analysis_options, options, NULL};

static void print(const struct comparisons *comparisons, bool as_json)
{
	AUTO_BUFFER struct buffer text = {0};

	for (size_t i = 0; as_json && i < comparisons->count; i++) {
		json_auto_t *json = comparison_json(&comparisons->at[i], &comparisons->rankings);

		json_dumpf(json, stdout, JSON_COMPACT | JSON_REAL_PRECISION(17));
		putchar('\n');
	}
	if (!as_json)
		comparisons_print(comparisons, !isatty(STDOUT_FILENO), &text);
	fputs(buffer_text(&text), stdout);
	fflush(stdout);
}

/* The reasons also go to standard error, since a CI job's output often goes to a file. */
static int conclude(const struct dataset *dataset, const struct comparisons *comparisons)
{
	enum gate gate = GATE_NONE;
	bool lacks_verdict = false;

	ARRAY_EACH (comparison, *comparisons) {
		gate = comparison->gate > gate ? comparison->gate : gate;
		ARRAY_EACH (goal, comparison->goals) {
			lacks_verdict |= !goal_is_compared(goal);
			if (!goal_is_compared(goal))
				log_line("%s", goal->text);
			if (goal->judgement.gate > GATE_PASSED)
				log_line("%s", goal->gate_text);
		}
	}
	if (gate == GATE_PASSED && dataset->lacks_case)
		return log_fail(EXIT_UNDECIDED, "a case of the experiment has no run, so the gate "
						"can't pass; run trials again");
	if (gate > GATE_PASSED)
		return gate == GATE_FAILED ? EXIT_WORSE : EXIT_UNDECIDED;
	return lacks_verdict ? EXIT_FAILURE : EXIT_SUCCESS;
}

static int compare(struct analysis *analysis, bool as_json)
{
	struct dataset *dataset = &analysis->dataset;
	struct comparisons comparisons;
	struct counted_cases cases;

	if (dataset->cases.count < 2)
		return log_fail(EXIT_USAGE, "%s has one case, so name another to compare it with",
				dataset->cases.at[0]->path);
	if (criteria_check_goals(&analysis->criteria, dataset) < 0)
		return EXIT_USAGE;
	if (!dataset->goal.is_named && figures_check_goal(dataset, &dataset->goal) < 0)
		return EXIT_FAILURE;
	cases = cases_count(dataset);
	comparisons = comparisons_make(dataset, &cases, &analysis->criteria);
	print(&comparisons, as_json);
	return conclude(dataset, &comparisons);
}

int compare_sources(struct analysis *analysis, const struct strings *sources, bool as_json)
{
	return analysis_open(analysis, sources) < 0 ? EXIT_FAILURE : compare(analysis, as_json);
}

static int compare_cases(const struct arguments *arguments)
{
	struct settings *settings = arguments->settings;
	struct analysis *analysis = &settings->analysis;
	int status = EXIT_USAGE;

	analysis->options.joining = JOIN_BY_SOURCE;
	if (analysis_read_options(analysis) == 0)
		status = compare_sources(analysis, &arguments->operands, settings->json);
	analysis_free(analysis);
	return status;
}

static const struct command command = {
	.name = "compare",
	.order = 13,
	.usage = "BASE OTHER... [OPTIONS]\nDIRECTORY [OPTIONS]",
	.summary = "say whether one group of runs is better than another, and what else changed",
	.description = "A case is a run, or a directory of runs. The directory that trials left "
		       "stands for its cases. "
		       "Each case is compared with the first, and three or more are ranked. Each "
		       "trial counts "
		       "as one value. The output is Markdown when it does not go to a terminal.",
	.examples = "lockstep compare exp\n"
		    "lockstep compare exp/on exp/off --goal max:workload.tps --fail-above 3%\n"
		    "lockstep compare exp --goal wall_s --goal cpu_s --fail-above 3% --fail-above "
		    "cpu_s=10%",
	.options = tables,
	.settings_size = sizeof(struct settings),
	.operands_least = 1,
	.operands_most = 1024,
	.main = compare_cases,
};
COMMAND(command);
