#include "analysis/statistics/pooled.h"

#include "dataset/phases.h"

const struct host *trial_find_host(const struct trial *trial, const struct host *like)
{
	ARRAY_EACH (host, trial->hosts)
		if (*host == like)
			return like;
	ARRAY_EACH (host, trial->hosts)
		if (strcmp((*host)->prefix, like->prefix) == 0)
			return *host;
	return NULL;
}

const struct column *host_find_like(const struct host *host, const struct column *like)
{
	const struct column *column = host == like->collector->host ? like
				      : host ? host_find_column(host, like->path)
					     : NULL;

	return column && column->kind == like->kind && strcmp(column->unit, like->unit) == 0
		       ? column
		       : NULL;
}

struct pool pool_open(const struct column *like, const struct trial *const *trials, size_t count)
{
	struct pool pool = {0};

	for (size_t i = 0; i < count; i++) {
		const struct host *host = trial_find_host(trials[i], like->collector->host);
		const struct column *column = host_find_like(host, like);

		if (column)
			ARRAY_ADD(pool, series_open(column));
		else if (host && like->role == COLUMN_PROGRAM && host->programs.count > 0)
			ARRAY_ADD(pool, {.host = host});
	}
	return pool;
}

/* NAN stands for nothing so far. */
static double plus(double sum, double more)
{
	return isnan(sum) ? more : isnan(more) ? sum : sum + more;
}

struct stats pool_stats(const struct pool *pool, int phase, struct numbers *rows)
{
	struct stats all = {0, NAN, NAN, NAN, NAN, NAN, NAN, .is_partial = false};
	double trials = 0;

	if (pool->count == 1)
		return stats_over(pool->at, phase_extent(pool->at->host, phase), rows);
	ARRAY_EACH (series, *pool) {
		const struct extent *extent = phase_extent(series->host, phase);
		struct numbers own = {0};
		struct stats stats;

		trials += extent->count > 0;
		if (!series->column || extent->count == 0)
			continue;
		stats = stats_over(series, extent, &own);
		ARRAY_EACH (value, own)
			ARRAY_ADD(*rows, *value);
		free(own.at);
		all.seconds += stats.seconds;
		all.mean = plus(all.mean, stats.mean * stats.seconds);
		all.total = plus(all.total, stats.total);
		all.joules = plus(all.joules, stats.joules);
		all.min = fmin(all.min, stats.min);
		all.max = fmax(all.max, stats.max);
		all.is_partial |= stats.is_partial &&
				  (stats.seconds > 0 || series->column->role != COLUMN_PROGRAM);
	}
	all.mean /= all.seconds;
	all.seconds /= trials;
	all.total /= trials;
	all.joules /= trials;
	return all;
}

void pool_close(struct pool *pool)
{
	ARRAY_EACH (series, *pool)
		series_close(series);
	free(pool->at);
}

static struct energy mean_energy(const struct sensor_sums *all, size_t count, const char *name,
				 int phase)
{
	struct energy sum = {0};
	double trials = 0;

	for (size_t i = 0; i < count; i++) {
		ARRAY_EACH (each, all[i]) {
			struct energy own = each->by_phase[phase];

			if (strcmp(each->name, name) != 0 || isnan(own.joules))
				continue;
			sum = (struct energy){sum.joules + own.joules, sum.watts + own.watts,
					      sum.seconds + own.seconds,
					      sum.is_partial || own.is_partial};
			trials++;
		}
	}
	return (struct energy){sum.joules / trials, sum.watts / trials, sum.seconds / trials,
			       sum.is_partial};
}

struct sensor_sums pool_sensor_sums(struct dataset *dataset, const struct trial *const *trials,
				    size_t count)
{
	AUTO_FREE struct sensor_sums *all = xcalloc(count, sizeof(*all));

	for (size_t i = 0; i < count; i++)
		all[i] = sensor_sums_find(dataset, trials[i]);
	ARRAY_EACH (sum, all[0])
		for (int phase = PHASE_WORKING; phase < (int)dataset->phases.count; phase++)
			sum->by_phase[phase] = mean_energy(all, count, sum->name, phase);
	return all[0];
}
