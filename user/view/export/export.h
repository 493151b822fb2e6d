/* Runs in other tools' formats. Each logs why it fails, and what the table left out. */
#pragma once

#include "view/export/extract.h"

/* Trace-event JSON, with a process for each source. */
int export_perfetto(const struct strings *sources, struct dataset_options *options, FILE *out);
/* OpenMetrics text, with the time of each sample, for Prometheus to load. */
int export_openmetrics(const struct strings *sources, struct dataset_options *options, FILE *out);
/* The sampled stacks of all the sources together. */
int export_folded(const struct strings *runs, struct dataset_options *options, FILE *out);
/* A PCP archive: PATH.0, PATH.meta and PATH.index. */
int export_pcp(const char *source, struct dataset_options *options, const char *path);
