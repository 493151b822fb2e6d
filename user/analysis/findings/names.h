/* What the names in a rule stand for on a host. */
#pragma once

#include "analysis/findings/rulebook.h"
#include "dataset/dataset.h"

/* In each row, whether an earlier finding's condition held. */
struct truth {
	const char *id;
	bool *rows; /* NULL for a rule with no `when` */
};

struct names {
	const struct dataset *dataset;
	const struct host *host;
	/* The rest may be zero. */
	const struct host_collector *collector; /* the only one whose columns are known */
	const struct host_collector *preferred; /* among several of one preset */
	const char *instance;                   /* for EACH */
	bool in_bytes;                          /* sizes are converted to bytes */
	bool converts_pages;                    /* and so are pages */
	ARRAY(struct truth) truths;
	/* If set, the host's parts follow its rows, and this rises to the longest step of a column.
	 */
	int64_t *step_ns;
};

/* A measure, or a column by its collector's name or its preset's. NULL if there is none. */
const struct column *names_column(const struct names *names, const char *name);
/* A fact of the run, such as `cpus`. NAN if there is none. */
double names_constant(const struct names *names, const char *name);
bool names_glob_matches(const struct expr_use *use, const struct column *column);
bool names_know(const struct names *names, const struct expr_use *use);
/* Adds the instances for which a name with EACH is a column. */
void names_list_instances(const struct names *names, const char *name, struct strings *instances);
/* How many values names_evaluate() gives. */
size_t names_count(const struct names *names);
/* Its value in each row, or NAN, for the caller to free. */
double *names_evaluate(const struct names *names, const struct expr *expr);
