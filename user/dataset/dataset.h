/*
 * The one model under every answer: cases, their trials, and each trial's hosts. It owns what a
 * trial and a host are, the columns' names and units, the phases, the goal, which trials failed,
 * and all that was left out.
 */
#pragma once

#include "dataset/host.h"
#include "dataset/options.h"

/* One run, or the runs of several hosts at one time. */
struct trial {
	struct trial_case *of;
	char *case_name; /* these two label its rows in a table */
	int64_t number;
	char *experiment; /* the directory that `trials` left, where the number is its round; or
			     NULL */
	ARRAY(struct host *) hosts;
	const struct host *failed; /* the first host on which it failed, or NULL */
	size_t rows;               /* the barriers that any host has */
	struct values skews_ns;    /* with several hosts: across them, by each one's own clock */
};

/* Texts that last as long as the dataset. */
struct texts {
	ARRAY_MEMBERS(const char *);
};

struct left_out {
	const char *run;
	const char *why; /* "it can't be read" */
};

struct param {
	const char *name;
	const char *value; /* NULL if the case does not have it */
};

/* Those of a sweep. Every case of a dataset has the same names, in the same order. */
struct params {
	ARRAY_MEMBERS(struct param);
};

/* The trials that repeat one thing: a directory of runs, or a run that was named alone. */
struct trial_case {
	char *path;
	ARRAY(struct trial *) trials;
	ARRAY(struct left_out) unread;
	struct params params;
};

/* A figure by which trials are judged. */
struct goal {
	char *column;
	bool is_max;
	bool is_named;        /* by --goal */
	bool lacks_direction; /* nothing says whether more or less of it is better */
};

/* It must not move. */
struct dataset {
	const struct dataset_options *options;
	bool is_part;    /* --from or --to chose its rows */
	bool lacks_case; /* one that `trials` planned has no run */
	bool has_trials; /* a table needs to say which case and trial each of its lines is of */
	ARRAY(struct trial_case *) cases;
	ARRAY(struct trial *) trials;
	ARRAY(struct host *) hosts;
	struct texts phases; /* those that have statistics, as they first appear */
	ARRAY(struct goal) goals;
	struct goal goal; /* the first of those */
	const char
		*throughput; /* the column of a benchmark's, whether or not it is a goal; or NULL */
	/* Under `trials --repeat auto`, the chance of an error that its last look had; or 0. */
	double alpha;
	struct omissions notes; /* what the dataset and the analysis themselves left out */
	size_t column_count;
	struct texts functions; /* and programs, as stacks_each() has met them */
	struct map function_places;
	ARRAY(void *) kept;
};

/*
 * A source is a run, a directory of runs, the directory that `trials` left, or under --as a saved
 * log. The options are lent. Logs why it fails. Either way, dataset_free() follows.
 */
int dataset_open(struct dataset *dataset, const struct strings *sources,
		 struct dataset_options *options);
/* Once all the columns are there: gives each its `id`. */
void dataset_number_columns(struct dataset *dataset);
/* NULL if the column is no goal. */
const struct goal *dataset_find_goal(const struct dataset *dataset, const char *column);
/* Takes over memory, which then lasts as long as the dataset. Only for the main thread. */
void *dataset_keep(struct dataset *dataset, void *memory);
#define KEPT_TEXT(dataset, ...) ((const char *)dataset_keep(dataset, xasprintf(__VA_ARGS__)))
/* What was left out of a host, with each thing said once for all its collectors. */
void host_tell(const struct host *host, struct omissions *omissions);
/* The same for all. `names_runs` puts a run's name before its part even if it is the only one. */
void dataset_tell(const struct dataset *dataset, struct omissions *omissions, bool names_runs);
/* Whether a run could not be read, or not to its end. */
bool dataset_has_errors(const struct dataset *dataset);
void dataset_free(struct dataset *dataset);

#define AUTO_DATASET __attribute__((cleanup(dataset_free)))
