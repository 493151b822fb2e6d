/* One pass over a run's events, which fills in some parts of its host. */
#pragma once

#include "dataset/fill.h"
#include "read/source/source.h"

/* Set the members above the gap. Several may run at once on one host, if their parts differ. */
struct scan {
	struct host *host;
	struct source *source; /* it is taken over; NULL if it could not be opened */
	bool reads_rows, reads_states, raw;
	/* With the rows: whether to read a collector that the host did not have. May be NULL. */
	bool (*wants_new)(const void *context, const struct host *host, const char *name);
	const void *context;

	int error;
	bool is_whole; /* the run has ended, and its trace is undamaged */
	struct collector_fill *fills[COLLECTORS_MAX];
	bool is_passive[COLLECTORS_MAX], has_passive;
	struct table *table;
	struct edge_list edges;
	struct manifest *manifest;
	struct episodes *episodes;
	size_t rows;
	int64_t notices;
};

void scan_add_collector(struct scan *scan, struct host_collector *collector);
void scan_run(struct scan *scan);
/* For its source's `is_wanted`. */
bool scan_needs(void *scan, const struct event *event);
/* Adds a collector to the host when it is declared, and returns it. Counts its output. */
struct host_collector *scan_note_collector(struct host *host, const struct event *event);
