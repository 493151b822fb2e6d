/* Starting a collector's process. This runs in the guardian. */
#pragma once

#include <sys/resource.h>

#include "control/collector/channels.h"

struct launch {
	const struct collector_spec *spec;
	const struct invocation *invocation;
	const struct channels *channels;
	const char *cgroup; /* or NULL */
	const char *run_id;
	const char *run_path;
	struct rlimit open_files; /* as it was before lockstep raised its own */
};

/* Returns the leader of a new process group, or a negative errno. `*listener` is its gate's, or -1.
 */
pid_t launch_collector(const struct launch *launch, int *listener);
/* Executes a command. If that fails, says why on standard error and exits as a shell would. */
void launch_exec(const struct strings *argv) __attribute__((noreturn));
