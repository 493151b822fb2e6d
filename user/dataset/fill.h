/* Puts the table's rows, columns and marks into a host, for a run and for a saved log alike. */
#pragma once

#include "dataset/host.h"

/* Start from {.collector}. */
struct collector_fill {
	struct host_collector *collector;
	struct map processes, figures;
	/* The records of the sample that is being read. */
	ARRAY(uint32_t) ids, slots; /* the process of each, and the record of each process */
	struct numbers records;
	struct edge_parse *edges; /* or NULL */
};

/* A row's own fields. */
void fill_row(struct host *host, const struct table_row *row);
void fill_mark(struct host *host, const struct table_mark *mark);
/* Sets the column's `user`. */
void fill_column(struct collector_fill *fill, struct table_column *column);
/* For the table's handler `forget`. */
bool fill_may_forget(void *context, struct table_column *column);
void fill_sample(struct collector_fill *fill, size_t row, const struct table_sample *sample);
void fill_result(struct collector_fill *fill, const struct table_result *result);
/* The collector is then loaded. */
void fill_finish(struct collector_fill *fill);

/* In a process's record: the tool named the figure, and gave no number. A NAN is no figure. */
#define NO_NUMBER (-NAN)
