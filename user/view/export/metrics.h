/*
 * A table's columns as PCP's metrics and instances, for the archive and for the agent. It needs no
 * part of PCP. Metrics and instances are only ever added.
 */
#pragma once

#include "base/array.h"
#include "base/map.h"
#include "read/table/table.h"

/* A domain number that PCP leaves for sites to use. */
#define METRICS_DOMAIN 460
/* A metric's number is its PMID's cluster and item. Those below this are left to the agent. */
#define METRICS_FIRST_NUMBER 1024
#define METRICS_MAX 10000
#define METRICS_INSTANCES_MAX 250000

/* An instance's id is its index. */
struct metric_instances {
	unsigned serial;
	struct strings names;
	struct map ids;   /* by the table's name */
	struct map taken; /* PCP's names */
};

/* The metrics of one collector, or those of the run. */
struct metric_family {
	char *name;
	int64_t samples;  /* counts the rows in which it was due: older values are out of date */
	struct map homes; /* for each instance, the index of the first set that had it */
};

struct metric {
	size_t index;
	char *name;      /* lockstep.vmstat.cs */
	unsigned number; /* from its name, so that it is the same in every run */
	char *units;     /* as pmParseUnitsStr() reads them */
	char *help;
	enum {
		METRIC_LEVEL,
		METRIC_COUNTER,
		METRIC_INTEGER,
		METRIC_TEXT
	} type;
	struct metric_family *family;
	struct metric_instances *instances; /* NULL if it has one value */
	void *user;
};

struct metric_value {
	struct metric *metric;
	size_t instance; /* 0 if it has one value */
	double number;
	int64_t integer;
	const char *text;
};

struct metrics {
	ARRAY(struct metric *) all;
	ARRAY(struct metric_instances *) sets;
	size_t instance_count;
	int64_t left_out; /* columns past the limits */
	ARRAY(struct metric_family *) families;
	struct map known; /* keys and names, to indexes */
};

struct metrics *metrics_new(void);
void metrics_free(struct metrics *metrics);
/* The table's handler for a column. `user` gets nothing that has to be freed. */
void metrics_add_column(struct metrics *metrics, struct table_column *column);
/* Calls `put` with each value of the row, and with its barrier, skew, phase and errors. */
void metrics_read_row(struct metrics *metrics, const struct table_row *row,
		      void (*put)(void *context, const struct metric_value *value), void *context);
