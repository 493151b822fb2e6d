/*
 * --service, --ready and --cleanup. A keeper process starts the service, adopts all that it forks,
 * and ends them after the trial. It does so, and cleans up, even if lockstep is killed.
 */
#pragma once

#include "run/trials/process.h"

enum service_end {
	SERVICE_ENDED,
	SERVICE_NOT_CLEANED, /* the trial stands */
	SERVICE_FAILED,
};

struct service {
	pid_t keeper; /* 0 if the case needs none */
	bool is_ready;
};

/* Returns once it is ready or has failed, or a signal has come. service_end() follows. */
struct service service_start(struct trial_runner *runner, const struct planned_trial *trial);
/* The keeper has logged what went wrong. */
enum service_end service_end(struct trial_runner *runner, const struct service *service);
