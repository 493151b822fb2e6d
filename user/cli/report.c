#include "base/embed.h"
#include "base/log.h"
#include "cli/command.h"
#include "cli/output_file.h"
#include "view/report/page.h"

/* tools/make/report.mk puts the page together, from user/view/report/page and dygraphs. */
EMBED(report_page_text, EMBEDDED_FILE(REPORT_PAGE));

struct settings {
	struct analysis analysis;
	char *output;
	char *title;
	bool compare;
};

#define FIELD(name) offsetof(struct settings, name)

static const struct option_spec options[] = {
	{"output", 'o', OPTION_TEXT, "FILE", FIELD(output),
	 .help = "the page to write, or - for standard output"},
	{"title", 0, OPTION_TEXT, "TEXT", FIELD(title),
	 .help = "the page's heading, instead of the runs' names"},
	{"compare", 0, OPTION_SWITCH, NULL, FIELD(compare),
	 .help = "compare the runs even if they overlap in time"},
	{0},
};

static const struct option_spec *const tables[] = {options,
						   dataset_goal_options,
						   analysis_margin_options,
						   analysis_options,
						   dataset_part_options,
						   dataset_saved_options,
						   NULL};

static int make_report(struct settings *settings, const struct strings *sources, FILE *out)
{
	int result = analysis_open(&settings->analysis, sources)
			     ?: report_write(&settings->analysis, settings->title, report_page_text,
					     out);

	if (result == 0)
		analysis_tell(&settings->analysis);
	return result;
}

static int write_report(const struct arguments *arguments)
{
	struct settings *settings = arguments->settings;
	struct output_file output;
	int status = EXIT_USAGE;

	if (!settings->output)
		return log_fail(EXIT_USAGE, "report needs a file to write: add -o FILE.html");
	settings->analysis.options.purpose = FOR_PAGE;
	settings->analysis.options.joining = settings->compare ? JOIN_NONE : JOIN_ALL;
	if (analysis_read_options(&settings->analysis) == 0) {
		int result = output_file_open(&output, settings->output)
				     ?: output_file_close(&output, make_report(settings,
									       &arguments->operands,
									       output.file));

		status = result < 0 ? EXIT_FAILURE : EXIT_SUCCESS;
	}
	analysis_free(&settings->analysis);
	return status;
}

static const struct command command = {
	.name = "report",
	.order = 55,
	.usage = "SOURCE... -o FILE.html [OPTIONS]\n--as PRESET FILE... -o FILE.html [OPTIONS]",
	.summary = "write one HTML page with the summary, charts of every row, and any comparison",
	.description = "The page works offline. A source is a run, or a directory of runs. Runs "
		       "that overlap in time, such "
		       "as those of a cluster's hosts, are joined by barrier. Others in one "
		       "directory are trials, and are shown by their median. "
		       "Each further source is compared with the first.",
	.examples = "lockstep report build1 -o build1.html\n"
		    "lockstep report exp/on exp/off --goal max:workload.tps -o change.html\n"
		    "lockstep report job7 --columns 'vmstat.*,ipmi.*' -o job7.html",
	.options = tables,
	.settings_size = sizeof(struct settings),
	.operands_least = 1,
	.operands_most = 1024,
	.main = write_report,
};
COMMAND(command);
