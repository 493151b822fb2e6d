#include "view/export/export.h"

#include <string.h>

#include "base/log.h"
#include "cli/command.h"
#include "cli/output_file.h"
#include "read/source/runs.h"

/* It is NULL in a build without PCP. */
#pragma weak export_pcp

enum format {
	FORMAT_PERFETTO,
	FORMAT_PCP,
	FORMAT_OPENMETRICS,
	FORMAT_FOLDED,
};

struct settings {
	struct dataset_options options;
	int format;
	char *output;
};

static const struct option_spec options[] = {
	{"format", 0, OPTION_CHOICE, "perfetto|pcp|openmetrics|folded",
	 offsetof(struct settings, format),
	 .help = "trace-event JSON, a PCP archive, text for Prometheus, or stacks for a flame "
		 "graph"},
	{"output", 'o', OPTION_TEXT, "PATH", offsetof(struct settings, output),
	 .help = "the file, or - for standard output; for pcp, the archive's base name"},
	{0},
};

static const struct option_spec *const tables[] = {options, dataset_part_options, NULL};

static int write_archive(struct settings *settings, const struct strings *sources)
{
	if (!export_pcp)
		return log_fail(EXIT_FAILURE,
				"this lockstep was built without PCP; install libpcp3-dev and "
				"libpcp-import1-dev, and build it again with make PCP=yes");
	if (sources->count != 1)
		return log_fail(EXIT_USAGE,
				"a PCP archive holds one host; export each run to its own");
	if (strcmp(settings->output, "-") == 0)
		return log_fail(EXIT_USAGE,
				"a PCP archive is three files; give -o a name for them");
	return export_pcp(sources->items[0], &settings->options, settings->output) < 0
		       ? EXIT_FAILURE
		       : EXIT_SUCCESS;
}

static int write_file(struct settings *settings, const struct strings *sources)
{
	__auto_type write = settings->format == FORMAT_PERFETTO ? export_perfetto
			    : settings->format == FORMAT_FOLDED ? export_folded
								: export_openmetrics;
	struct output_file output;

	if (output_file_open(&output, settings->output) < 0 ||
	    output_file_close(&output, write(sources, &settings->options, output.file)) < 0)
		return EXIT_FAILURE;
	return EXIT_SUCCESS;
}

static int write_export(const struct arguments *arguments)
{
	struct settings *settings = arguments->settings;
	AUTO_SOURCES struct source_cases cases = {0};
	AUTO_STRINGS struct strings runs = {0};
	int status = EXIT_USAGE;

	if (strings_find(&arguments->names, "format") < 0 || !settings->output)
		return log_fail(EXIT_USAGE, "export needs %s",
				settings->output ? "--format perfetto, pcp, openmetrics or folded"
						 : "-o PATH");
	sources_list(&arguments->operands, &cases);
	ARRAY_EACH (each, cases)
		strings_extend(&runs, &each->runs);
	if (dataset_options_read(&settings->options) == 0)
		status = (settings->format == FORMAT_PCP ? write_archive : write_file)(settings,
										       &runs);
	dataset_options_free(&settings->options);
	return status;
}

static const struct command command = {
	.name = "export",
	.order = 120,
	.usage = "SOURCE... --format perfetto|pcp|openmetrics|folded -o PATH [OPTIONS]",
	.summary = "write a run as a Perfetto trace, a PCP archive, OpenMetrics or folded stacks",
	.description =
		"A Perfetto trace has a process for each SOURCE, with a counter for each "
		"column and slices for samples, holds and marks. A PCP archive takes one "
		"SOURCE, and has a metric for each column, such as lockstep.vmstat.cs. OpenMetrics "
		"text, which promtool loads into Prometheus, calls that lockstep_vmstat_cs. Folded "
		"stacks are those of --profile, as flamegraph.pl and speedscope read them.",
	.examples = "lockstep export build1 --format perfetto -o build1.json\n"
		    "lockstep export build1 --format pcp -o build1-pcp\n"
		    "lockstep export job7/* --format openmetrics -o job7.om\n"
		    "lockstep export build1 --format folded -o - | flamegraph.pl >build1.svg",
	.options = tables,
	.settings_size = sizeof(struct settings),
	.operands_least = 1,
	.operands_most = 1024,
	.main = write_export,
};
COMMAND(command);
