/* Chooses the goals and their directions, and gives each benchmark its total throughput. */
#pragma once

#include "dataset/dataset.h"

void goal_choose(struct dataset *dataset);
/* A smaller share of failed operations can't move a benchmark's figures past the margin. */
#define FAILED_SHARE_LEAST 0.01
/* The share of its benchmarks' operations that failed, by their results; 0 if they don't tell. */
double host_failed_share(const struct host *host);
/* NULL if the host has no result of that path, with or without its prefix. */
const struct result *host_find_result(const struct host *host, const char *path);
