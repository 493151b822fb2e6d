#include "run/run.h"

#include <stdlib.h>

#include "base/log.h"
#include "cli/run_config.h"
#include "preset/catalog.h"
#include "run/inheritance.h"

/* The command line is read twice: first to find the config file, and then to override it. */
int run_read_config(const struct arguments *arguments, struct config *config)
{
	inheritance_note();
	if (arguments_apply(arguments, config) < 0)
		return -1;
	if (config->file &&
	    (config_read_file(config, config->file) < 0 || arguments_apply(arguments, config) < 0))
		return -1;
	if (catalog_load(config->file, &config->presets) < 0)
		return -1;
	for (size_t i = 0; i < arguments->operands.count; i++)
		if (config_add_spec(config, arguments->operands.items[i]) < 0)
			return -1;
	if (arguments->has_trailing && arguments->trailing.count == 0)
		return log_fail(-1, "there is no workload after --");
	strings_extend(&config->workload, &arguments->trailing);
	return config_check(config);
}

static int run(const struct arguments *arguments)
{
	struct collector_specs specs = {0};
	struct config config;
	int status = EXIT_RUN_FAILED;

	config_init(&config);
	if (run_read_config(arguments, &config) == 0 &&
	    collector_specs_resolve(&specs, &config) == 0) {
		if (config.dry_run)
			collector_specs_print(&config, &specs);
		status = config.dry_run ? EXIT_SUCCESS : run_execute(&config, &specs);
	}
	collector_specs_free(&specs);
	config_free(&config);
	return status;
}

static const struct command command = {
	.name = "run",
	.order = 10,
	.usage = "[OPTIONS] [COLLECTOR...] [-- WORKLOAD [ARG...]]",
	.summary = "make collectors sample at the same instants, and record them",
	.description =
		"Briefly pauses (holds) each collector so that all of them sample at the same "
		"instants, called barriers, and records their output in a run directory. A "
		"WORKLOAD starts at the first barrier that all collectors meet, "
		"or at once with the default set, and the run ends with it. Without one, measuring "
		"begins once the "
		"collectors are locked.\n\n"
		"With no COLLECTOR, it takes those of procfs, cgroup, perf's counters, rapl, "
		"hwmon and nvidia-smi that work here, and pidstat unless eBPF follows the "
		"processes. "
		"A COLLECTOR is [name=]SPEC. A SPEC with no space or slash is a preset (see "
		"lockstep presets). Any other "
		"is a shell command line that samples periodically; cmd: before it forces "
		"that. poll: before it makes a command "
		"that samples once, and is started at each barrier. scrape:URL asks a "
		"server at each barrier. passive: makes one that "
		"is only watched, such as a benchmark. A duration D carries a "
		"unit: 250ms, 2s, 5m.\n\n"
		"The exit status is the workload's, or 125 if lockstep itself fails.",
	.examples = "lockstep run -- make -j8\n"
		    "sudo lockstep run -o build1 vmstat iostat perf -- make -j8\n"
		    "sudo lockstep run -n 60 'vmstat 1' 'iostat -x 1' 'mpstat 1'\n"
		    "sudo lockstep run --exact -d 5m vmstat 'temp=poll:sensors -u'\n"
		    "sudo lockstep run -c node.ini --dry-run",
	.options = run_options,
	.operands_most = SIZE_MAX,
	.takes_trailing = true,
	.usage_status = EXIT_RUN_FAILED,
	.main = run,
};
COMMAND(command);
