#include "config/stream.h"

#include <errno.h>
#include <string.h>

#include "base/log.h"
#include "config/config.h"

#define FIELD(name) offsetof(struct config, stream.name)

const struct option_spec stream_options[] = {
	{"output", 'o', OPTION_TEXT, "DIR", FIELD(output),
	 .help = "the run directory, where %h is the host name; it never overwrites a run "
		 "(default: lockstep-DATE-TIME)"},
	{0},
};

int stream_config_check(const struct stream_config *config)
{
	if (config->output && strcmp(config->output, "-") == 0)
		return log_fail(-EINVAL,
				"--output takes a directory; a run can't go to standard output");
	return 0;
}
