#include "base/log.h"
#include "cli/command.h"
#include "view/analysis/load.h"
#include "view/analysis/sides.h"
#include "view/extract/output_file.h"
#include "view/report/page.h"

/* tools/make/report.mk puts the page together, from user/view/report/page and dygraphs. */
__asm__(".pushsection .rodata\n"
	"report_page_text:\n"
	".incbin \"" REPORT_PAGE "\"\n"
	".byte 0\n"
	".popsection");
extern const char report_page_text[] __attribute__((visibility("hidden")));

struct settings {
	struct extract_selection selection;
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

static const struct option_spec *const tables[] = {options, extract_options, extract_saved_options,
						   NULL};

static int make_report(struct report *report, struct settings *settings,
		       const struct strings *sources, FILE *out)
{
	int result = 0;

	for (size_t i = 0; i < sources->count && result == 0; i++)
		result = report_load(report, sources->items[i], &settings->selection);
	if (result == 0)
		result = extract_selection_check(&settings->selection);
	if (result == 0)
		result = report_find_sides(report,
					   settings->compare || settings->selection.saved.as);
	if (result < 0)
		return result;
	report_choose_phases(report);
	report_write(report, report_page_text, settings->title, out);
	ARRAY_EACH (run, report->runs)
		log_lines(run->name, &run->warnings);
	log_lines(NULL, &report->notes);
	return 0;
}

static int write_report(const struct arguments *arguments)
{
	struct settings *settings = arguments->settings;
	const struct strings *sources = &arguments->operands;
	struct output_file output;
	struct report report = {0};
	int result;

	if (!settings->output)
		return log_fail(EXIT_USAGE, "report needs a file to write: add -o FILE.html");
	if (extract_selection_read(&settings->selection) < 0)
		return EXIT_USAGE;
	result = output_file_open(&output, settings->output);
	if (result == 0)
		result = output_file_close(&output,
					   make_report(&report, settings, sources, output.file));
	report_free(&report);
	selection_free(&settings->selection.chosen);
	return result < 0 ? EXIT_FAILURE : EXIT_SUCCESS;
}

static const struct command command = {
	.name = "report",
	.order = 55,
	.usage = "SOURCE... -o FILE.html [OPTIONS]\n--as PRESET FILE... -o FILE.html [OPTIONS]",
	.summary = "write one HTML page with charts, phases and the quality of the alignment",
	.description =
		"The page holds every row and works offline. Runs that overlap in time, such "
		"as those of a cluster's hosts, are joined by barrier. Others are compared "
		"with the first, phase by phase.",
	.examples = "lockstep report build1 -o build1.html\n"
		    "lockstep report before after -o change.html\n"
		    "lockstep report job7/* --columns 'vmstat.*,ipmi.*' -o job7.html",
	.options = tables,
	.settings_size = sizeof(struct settings),
	.operands_least = 1,
	.operands_most = 1024,
	.main = write_report,
};
COMMAND(command);
