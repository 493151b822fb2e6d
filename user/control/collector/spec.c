#include "control/collector/spec.h"

#include <stdlib.h>

void invocation_free(struct invocation *invocation)
{
	strings_free(&invocation->argv);
	strings_free(&invocation->tool_argv);
	free(invocation->line);
}

void collector_spec_free(struct collector_spec *spec)
{
	free(spec->name);
	invocation_free(&spec->first);
	if (spec->fallback)
		invocation_free(spec->fallback);
	free(spec->fallback);
	free(spec->version);
	strings_free(&spec->environment);
	strings_free(&spec->watch);
	strings_free(&spec->mount_needs.paths);
	user_free(&spec->user);
}
