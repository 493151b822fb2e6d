/* A column's statistics over all the trials of a case. */
#pragma once

#include "analysis/statistics/sensors.h"
#include "analysis/statistics/stats.h"

/* The host of a trial that stands for another trial's, or NULL. */
const struct host *trial_find_host(const struct trial *trial, const struct host *like);
/* The same for a column of that host. `host` may be NULL. */
const struct column *host_find_like(const struct host *host, const struct column *like);

/* One series for each trial in which the column is known. An idle program's has no `column`. */
struct pool {
	ARRAY_MEMBERS(struct series);
};

struct pool pool_open(const struct column *like, const struct trial *const *trials, size_t count);
/*
 * As stats_over(), over the rows of all. The seconds, the total and the joules are those of a mean
 * trial, among the trials that had the phase.
 */
struct stats pool_stats(const struct pool *pool, int phase, struct numbers *rows);
void pool_close(struct pool *pool);

/* As sensor_sums_find(), for a mean trial. */
struct sensor_sums pool_sensor_sums(struct dataset *dataset, const struct trial *const *trials,
				    size_t count);
