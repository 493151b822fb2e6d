/* Runs each of several cases several times, in shuffled rounds, and keeps the runs in one place. */
#pragma once

#include "analysis/analysis.h"
#include "config/resolve.h"
#include "run/trials/input.h"

#define NO_SEED (-1)
#define REPEAT_AUTO 0
#define REPEAT_MOST 100000

/* The command lines around a trial, in the order in which they run. */
enum step {
	STEP_PREPARE,
	STEP_SERVICE,
	STEP_READY,
	STEP_CLEANUP,
	STEPS
};

/* Those of their options. */
extern const char *const step_names[STEPS];

struct planned_case {
	char *name;
	char *command;      /* a shell command line */
	char *steps[STEPS]; /* with its parameters filled in; each may be NULL */
	json_t *params;     /* their values by name, masked; NULL outside a sweep */
};

struct planned_cases {
	ARRAY_MEMBERS(struct planned_case);
};

struct trials {
	struct config config; /* first, so that the options of `run` fill this struct too */
	char *repeat_option;
	int64_t repeat; /* or REPEAT_AUTO */
	int64_t budget_ns, ready_timeout_ns;
	int64_t warmup;
	int64_t seed; /* or NO_SEED */
	char *steps[STEPS];
	struct strings case_options, param_options; /* as they were typed */
	struct planned_cases cases;
	struct strings secrets; /* the values of parameters that are masked */
	/* One case needs a shell, so all get one: its start would count against that case alone. */
	bool shares_shell;
	struct trial_input input;
	struct analysis analysis; /* the goals and the gate; only a look opens it */
};

struct planned_trial {
	const struct planned_case *of;
	int64_t number; /* from 1; 0 for a warm-up */
};

/*
 * Returns the exit status. `specs` are the config's, and only describe the collectors. Once all the
 * trials are there, it adds their directory to `finished`.
 */
int trials_execute(struct trials *trials, const struct collector_specs *specs,
		   struct strings *finished);
