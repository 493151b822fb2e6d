/* A whole run, from the first collector's launch to the closing summary. */
#pragma once

#include "config/resolve.h"

struct equipment;

/* lockstep's own failures and bad usage, apart from any status that a workload has. */
#define EXIT_RUN_FAILED 125

/* Returns the exit status. */
int run_execute(const struct config *config, struct collector_specs *specs);
/*
 * The same for one run of a series, after equipment_review(). `specs` must last while the equipment
 * has them. `service` is as in struct owned.
 */
int run_with(struct equipment *equipment, struct collector_specs *specs, pid_t service);
