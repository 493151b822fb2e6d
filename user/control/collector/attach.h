/* Attaching to a process that is already running. */
#pragma once

#include "control/collector/spec.h"

struct attachment {
	int pidfd;
	int output; /* its standard output as a path, if that is a pipe or a terminal; or -1 */
};

/*
 * Checks that the process may be held. With no `watch`, finds where it writes: a file is added to
 * the spec's watch. Logs why it fails.
 */
int attach_open(struct attachment *attachment, struct collector_spec *spec);
void attach_close(struct attachment *attachment);
/* The command line of a process. */
int attach_read_argv(pid_t pid, struct strings *argv);
