/* The runs that a source stands for. */
#pragma once

#include <jansson.h>
#include <stdbool.h>

#include "base/array.h"
#include "base/strings.h"

struct source_case {
	char *path;
	struct strings runs; /* with 2 before 10 */
	bool is_directory;   /* and not a run that was named */
	bool is_planned;     /* `trials` made it, so each run is a trial whatever the clocks say */
};

struct source_cases {
	ARRAY_MEMBERS(struct source_case);
	size_t unrun; /* cases of a plan that have no run, and so are not listed */
};

bool path_is_run(const char *path);
/* Adds the cases of each. Anything that is no directory of runs or of cases is taken as a run. */
void sources_list(const struct strings *sources, struct source_cases *cases);
/* The plan in a directory that `trials` left: a new reference, or NULL. */
json_t *sources_load_plan(const char *path);
void sources_free(struct source_cases *cases);
/* Whether it can name a parameter of a sweep: a letter or _, and then also digits. */
bool trial_param_is_name(const char *name);
/* The last part of a path, for the caller to free. */
char *path_last_part(const char *path);

#define AUTO_SOURCES __attribute__((cleanup(sources_free)))
/* In the directory that `trials` leaves. */
#define TRIAL_PLAN_FILE "trials.json"
#define PARAM_NAME_MAX 32
