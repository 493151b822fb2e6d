/*
 * The quick sources are also read where the workload or a phase begins or ends. Those edges cut a
 * row into parts, each of which has its own rates.
 */
#pragma once

#include "dataset/fill.h"
#include "dataset/series.h"

/* These two take each EVENT_EDGE. The first returns its index, or -1 past the limit. */
ssize_t edges_count(struct edge_list *edges, const struct event *event);
void edges_fill(struct collector_fill *fill, size_t index, const struct event *event);
/* Gives the collector's columns their readings. */
void edges_finish(struct collector_fill *fill);

/* Once the rows are cropped. */
void edges_cut_rows(struct host *host);
/* The first part that ends after that time, or their count. */
size_t part_after(const struct host *host, int64_t elapsed_ns);
/* Fills in `parts`, if the column has readings. */
void series_read_parts(struct series *series);
