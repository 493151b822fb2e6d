#include "base/log.h"
#include "cli/command.h"
#include "view/analysis/answer/comparison.h"
#include "view/analysis/answer/question.h"
#include "view/analysis/quantity.h"
#include "view/extract/group.h"
#include "view/text/comparison_text.h"

#define EXIT_WORSE 3

struct settings {
	struct question question;
	char *fail_above;
	bool json;
};

#define FIELD(name) offsetof(struct settings, name)

static const struct option_spec options[] = {
	{"fail-above", 0, OPTION_TEXT, "PERCENT", FIELD(fail_above),
	 .help = "exit with 3 if the goal is worse by more than this, and not by chance"},
	{"json", 0, OPTION_SWITCH, NULL, FIELD(json), .help = "one JSON object, with every figure"},
	{0},
};

static const struct option_spec *const tables[] = {question_options, options, NULL};

static int read_limit(const char *text, double *limit)
{
	char *end;

	*limit = text ? strtod(text, &end) / 100 : INFINITY;
	if (!text ||
	    (end > text && isfinite(*limit) && *limit >= 0 && (!*end || strcmp(end, "%") == 0)))
		return 0;
	return log_fail(-1, "--fail-above: '%s' is not a percentage such as 3%% or 2.5%%", text);
}

/* One run at a time, so that memory does not grow with their number. */
static int add_group(struct comparison *comparison, enum group group, const char *where,
		     struct question *question)
{
	AUTO_STRINGS struct strings runs = {0};

	group_list(where, &runs);
	for (size_t i = 0; i < runs.count; i++) {
		struct analysis analysis = {0};
		int error = question_analyse(question, &runs.items[i], 1, true, &analysis);

		if (error == 0)
			comparison_add(comparison, group, &analysis, 0);
		else
			comparison_leave_out(comparison, group, runs.items[i], "it can't be read");
		analysis_free(&analysis);
		if (error < 0 && runs.count == 1)
			return error;
	}
	return 0;
}

static int report_outcome(struct comparison *comparison, bool as_json, double limit)
{
	json_auto_t *json = comparison_json(comparison);
	const json_t *goal = json_object_get(json, "goal");
	AUTO_BUFFER struct buffer text = {0};

	if (as_json)
		json_dumpf(json, stdout, JSON_COMPACT | JSON_REAL_PRECISION(17));
	else
		comparison_print(json, !isatty(STDOUT_FILENO), &text);
	fputs(as_json ? "\n" : text.data, stdout);
	/* A rise from zero has no percentage, and is above any. */
	if (strcmp(member_text(goal, "verdict"), "worse") != 0 || isinf(limit) ||
	    fabs(member_number(goal, "change")) <= limit)
		return EXIT_SUCCESS;
	fflush(stdout);
	return log_fail(EXIT_WORSE, "%s is worse by more than %g%%", member_text(goal, "column"),
			100 * limit);
}

static int compare(struct settings *settings, char *const *groups, double limit)
{
	struct comparison *comparison =
		comparison_new(groups[0], groups[1], settings->question.goal);
	int status = EXIT_FAILURE;

	if (add_group(comparison, GROUP_BASE, groups[0], &settings->question) == 0 &&
	    add_group(comparison, GROUP_OTHER, groups[1], &settings->question) == 0 &&
	    comparison_check(comparison) == 0)
		status = report_outcome(comparison, settings->json, limit);
	comparison_free(comparison);
	return status;
}

static int compare_groups(const struct arguments *arguments)
{
	struct settings *settings = arguments->settings;
	int status = EXIT_USAGE;
	double limit;

	if (read_limit(settings->fail_above, &limit) == 0 &&
	    question_read(&settings->question) == 0)
		status = compare(settings, arguments->operands.items, limit);
	question_free(&settings->question);
	return status;
}

static const struct command command = {
	.name = "compare",
	.order = 13,
	.usage = "BASE OTHER [OPTIONS]",
	.summary = "say whether one group of runs is better than another, and what else changed",
	.description =
		"A group is a run, or a directory of runs such as trials leaves. Each run counts "
		"as one value. The goal is min:wall_s unless --goal names another. The output "
		"is Markdown when it does not go to a terminal.",
	.examples = "lockstep compare exp/old exp/new\n"
		    "lockstep compare exp/on exp/off --goal max:workload.tps --fail-above 3%",
	.options = tables,
	.settings_size = sizeof(struct settings),
	.operands_least = 2,
	.operands_most = 2,
	.main = compare_groups,
};
COMMAND(command);
