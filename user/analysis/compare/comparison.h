/* Is each other case better than the first, the base? Each trial counts as one value. */
#pragma once

#include "analysis/compare/causes.h"
#include "analysis/compare/changes.h"
#include "analysis/compare/criteria.h"
#include "analysis/compare/ranking.h"
#include "analysis/compare/setups.h"
#include "analysis/summary/trust.h"

struct judged_goal {
	const struct figure *figure;
	struct standard standard;
	double *values[2]; /* by trial, with any that have no partner */
	struct matched matched;
	struct judgement judgement;
	bool is_corrected;    /* the values are those of quiet_s */
	struct judgement raw; /* then, of the wall times */
	/* The cases lost different shares to other processes, and that may have decided it. */
	bool is_confounded;
	bool is_blended;   /* the trials are too short for its source to tell */
	bool is_flattered; /* more of its operations failed in the case that looked no worse */
	/* For a fresh experiment, where this one left something open. */
	double change_sought;  /* a share of the base */
	size_t runs_needed;    /* of each case, to find that; 0 if unknown */
	const char *text;      /* the verdict as a sentence */
	const char *gate_text; /* the same for the gate, or NULL */
};

struct outlier {
	const char *run;
	const struct figure *goal;
	double value;
	double median; /* of its case */
};

struct comparison {
	const struct counted_case *cases[2];
	const char *labels[2];
	ARRAY(struct judged_goal) goals; /* beside the dataset's */
	enum gate gate;                  /* of all the goals together */
	struct correction correction;
	struct causes causes;
	const struct judged_goal *explained; /* by those; NULL if the wall time is no goal */
	ARRAY(struct outlier) outliers;
	struct changes changes;
	struct setup_differences setups;
	struct trust trust;
	struct texts notes;
};

/* All that it points to lasts as long as the dataset. */
struct comparisons {
	ARRAY_MEMBERS(struct comparison); /* one for each case after the first */
	struct rankings rankings;
};

enum progress {
	PROGRESS_DECIDED,
	PROGRESS_STUCK, /* what leaves it open would not be mended by more rounds */
	PROGRESS_OPEN,
};

struct comparisons comparisons_make(struct dataset *dataset, const struct counted_cases *cases,
				    const struct criteria *criteria);
/* Whether it has one to explain: the parts of a change that may be chance would only mislead. */
bool comparison_has_change(const struct comparison *comparison);
/*
 * Whether every goal and gate is decided; in a sweep, also the order of every two cases; and with
 * stacks, the function of a change's first cause.
 */
enum progress comparisons_progress(struct dataset *dataset, const struct counted_cases *cases,
				   const struct criteria *criteria);

/* Whether both cases have values of it. */
static inline bool goal_is_compared(const struct judged_goal *goal)
{
	return goal->judgement.shift.count > 0;
}

static inline size_t comparison_count_left_out(const struct comparison *comparison)
{
	return comparison->cases[BASE]->left_out.count + comparison->cases[OTHER]->left_out.count;
}
