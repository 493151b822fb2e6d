/* pmdalockstep: the agent as a process of its own, which pmcd starts. See docs/export.md. */
#include "agent.h"
#include "base/log.h"
#include "base/units.h"
#include "net/serve/subscribers.h"

static pmLongOptions long_options[] = {
	PMDA_OPTIONS_HEADER("Options"),
	PMOPT_DEBUG,
	PMDAOPT_DOMAIN,
	PMDAOPT_LOGFILE,
	PMDAOPT_USERNAME,
	{"key", 1, 'k', "FILE", "the key of a tcp:// source"},
	{"depth", 1, 'q', "N", "the events that are kept for each client [65536]"},
	PMOPT_HELP,
	PMDA_OPTIONS_END,
};

int main(int argc, char **argv)
{
	pmdaOptions options = {.short_options = "D:d:l:U:k:q:?",
			       .long_options = long_options,
			       .short_usage = "[options] SOURCE"};
	struct agent_settings settings = {.depth = DEPTH_DEFAULT};
	pmdaInterface interface;

	pmSetProgname(argv[0]);
	pmdaDaemon(&interface, PMDA_INTERFACE_7, pmGetProgname(), METRICS_DOMAIN, "lockstep.log",
		   NULL);
	for (int letter; (letter = pmdaGetOptions(argc, argv, &options, &interface)) != EOF;) {
		if (letter == 'k')
			settings.key = options.optarg;
		if (letter == 'q' && (units_parse_integer(options.optarg, &settings.depth) < 0 ||
				      settings.depth < 1 || settings.depth > DEPTH_MAX))
			return log_fail(2, "--depth takes a number from 1 to %d", DEPTH_MAX);
	}
	if (options.errors || options.optind != argc - 1) {
		pmdaUsageMessage(&options);
		return 2;
	}
	settings.source = argv[options.optind];
	pmdaOpenLog(&interface);
	if (options.username)
		pmSetProcessIdentity(options.username);
	agent_start(&interface, &settings);
	if (interface.status != 0)
		return EXIT_FAILURE;
	pmdaConnect(&interface);
	pmdaMain(&interface);
	return EXIT_SUCCESS;
}
