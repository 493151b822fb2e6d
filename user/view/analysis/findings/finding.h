/* One finding, as the summary's JSON has it. */
#pragma once

#include "view/analysis/model.h"

struct evidence {
	const char *column; /* or a measure, or a fact */
	const char *label;
	double value;
	const char *unit;
	const char *instance; /* or NULL */
	double usual;         /* what it is otherwise; only with `has_usual` */
	bool has_usual;
};

/* A new reference, which covers the whole phase. `advice` may be NULL. */
json_t *finding_new(const struct analysis *analysis, const struct analysis_run *run, const char *id,
		    int phase, const char *what, const char *advice);
/* Says that it held in a share of the phase, and where to look. */
void finding_set_time(json_t *finding, const struct analysis_run *run, double share,
		      struct stretch stretch);
/* Passes over a value that is NAN. */
void finding_add_evidence(json_t *finding, struct evidence evidence);
