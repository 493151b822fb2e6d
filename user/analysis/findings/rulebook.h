/* The measures and the findings, as files define them. docs/summary.md has the format. */
#pragma once

#include "base/array.h"
#include "base/option.h"
#include "base/strings.h"
#include "expr/guarded.h"

/* Stands for each instance in turn, in a name. */
#define EACH "EACH"

/* A quantity that several tools can give, such as the CPUs' use. */
struct measure {
	char *name;
	char *about, *unit;
	char *chart;      /* its label among a phase's small charts, or NULL */
	char *instances;  /* globs, separated by spaces; one with a ! before it leaves out */
	int devices;      /* enum device_class: only those of its instances that count once */
	char *subject;    /* as a tool's columns have one; or NULL */
	char *preferred;  /* the presets whose lines for it are tried first, in order */
	int combine;      /* enum combine */
	bool is_level;    /* and not a mean over the row's window */
	bool is_rare;     /* it is charted only where its mean reaches `least` */
	bool is_hidden;   /* it repeats others, so it is not compared */
	bool cross_check; /* its sources must agree */
	bool is_greatest; /* it is the greatest of what its sources give */
	bool is_builtin;  /* the tools' facts say how to get it, after any sources of its own */
	double least;     /* the least difference that matters */
	ARRAY(struct guarded_expr) sources;
};

enum combine {
	COMBINE_SUM,
	COMBINE_MAX,
};

enum culprit {
	CULPRIT_NONE,
	CULPRIT_CPU,
	CULPRIT_MEMORY,
	CULPRIT_DISK,
};

struct finding_rule {
	char *id;
	char *origin;         /* "FILE:LINE" for a user's rule, and NULL for a built-in one */
	struct expr *when;    /* of each row, or NULL */
	struct expr *overall; /* of a phase's means, or NULL */
	struct expr *path;    /* in place of both, where the phase has a critical path; or NULL */
	int64_t share;        /* of a phase's rows, in percent, in which `when` must hold */
	int64_t lasting_ns;   /* or else for so long without a break */
	char *text, *path_text, *advice, *path_advice;
	struct strings evidence;
	int culprit; /* enum culprit */
};

/* A zeroed struct is empty. */
struct rulebook {
	ARRAY(struct measure) measures;
	ARRAY(struct finding_rule) findings;
};

/*
 * The built-in rules and then the files', which replace those of the same name. Logs why it fails.
 */
int rulebook_load(struct rulebook *book, const struct strings *paths);
/* Adds every name that a user's rule has. */
void rulebook_list_names(const struct rulebook *book, struct strings *names);
/* NULL if there is none of that name. */
const struct measure *rulebook_find_measure(const struct rulebook *book, const char *name);
void rulebook_free(struct rulebook *book);
