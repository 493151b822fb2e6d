#include "base/log.h"
#include "cli/command.h"
#include "view/analysis/answer/answer.h"
#include "view/analysis/answer/question.h"
#include "view/analysis/quantity.h"
#include "view/extract/group.h"
#include "view/text/answer_text.h"
#include "view/text/collectors_text.h"
#include "view/text/layout.h"

struct settings {
	struct question question;
	bool json;
};

static const struct option_spec options[] = {
	{"json", 0, OPTION_SWITCH, NULL, offsetof(struct settings, json),
	 .help = "a JSON object on each line, for each summary"},
	{0},
};

static const struct option_spec *const tables[] = {options, question_options, extract_options,
						   extract_saved_options, NULL};

static void print_side(struct analysis *analysis, size_t side, const struct settings *settings)
{
	json_auto_t *answer = answer_of_side(analysis, side, settings->question.goal);
	const json_t *runs = json_object_get(answer, "runs");
	AUTO_BUFFER struct buffer text = {0};

	if (settings->json) {
		json_dumpf(answer, stdout, JSON_COMPACT | JSON_REAL_PRECISION(15));
		putchar('\n');
		return;
	}
	if (analysis->side_count > 1)
		paragraph_print(&text, 0, "== %s ==", member_text(json_array_get(runs, 0), "name"));
	answer_print(answer, &text);
	SIDE_EACH (run, analysis, side) {
		if (run->is_saved)
			continue;
		buffer_add_text(&text, "\n");
		if (json_array_size(runs) > 1)
			paragraph_print(&text, 0, "%s", run->name);
		collectors_print(run->summary, &text);
	}
	printf("%s%s", side > 0 ? "\n" : "", text.data);
}

static int summarize(struct settings *settings, const struct strings *sources)
{
	struct analysis analysis = {0};
	int error = question_analyse(&settings->question, sources->items, sources->count, false,
				     &analysis);

	if (error == 0)
		error = answer_check_goal(&analysis, settings->question.goal);
	for (size_t side = 0; side < analysis.side_count && error == 0; side++)
		print_side(&analysis, side, settings);
	fflush(stdout);
	if (error == 0)
		analysis_log_warnings(&analysis);
	analysis_free(&analysis);
	return error;
}

static int print_summary(const struct arguments *arguments)
{
	struct settings *settings = arguments->settings;
	AUTO_STRINGS struct strings sources = {0};
	int status = EXIT_USAGE;

	for (size_t i = 0; i < arguments->operands.count; i++)
		group_list(arguments->operands.items[i], &sources);
	if (question_read(&settings->question) == 0)
		status = summarize(settings, &sources) < 0 ? EXIT_FAILURE : EXIT_SUCCESS;
	question_free(&settings->question);
	return status;
}

static const struct command command = {
	.name = "summary",
	.order = 11,
	.usage = "SOURCE... [OPTIONS]\n--as PRESET FILE... [OPTIONS]",
	.summary = "say what a workload cost, and what held it back",
	.description =
		"It gives the workload's time, memory, I/O and energy, each phase, the busiest "
		"processes, the findings, and whether the numbers can be trusted. Runs that "
		"overlap in time, such as those of a cluster's hosts, get one summary.",
	.examples = "lockstep summary build1\n"
		    "lockstep summary bench1 --goal max:workload.tps\n"
		    "lockstep summary job7/* --json\n"
		    "lockstep summary --as sar sar17.txt",
	.options = tables,
	.settings_size = sizeof(struct settings),
	.operands_least = 1,
	.operands_most = 1024,
	.main = print_summary,
};
COMMAND(command);
