/* Starting a collector's process. This runs in the guardian. */
#pragma once

#include "control/collector/collectors.h"

/* As guardian_setup.launch, with the collectors for its context. Fails with a negative errno. */
pid_t launch_collector(void *context, int index, bool fallback, int told, int *fd);
/* Executes a command. If that fails, says why on standard error and exits as a shell would. */
void launch_exec(const struct strings *argv) __attribute__((noreturn));
