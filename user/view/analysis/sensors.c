#include "view/analysis/sensors.h"

#include "view/analysis/phases.h"

static void free_sum(struct sensor_sum *sum)
{
	ARRAY_EACH (part, sum->parts)
		series_close(part);
	free(sum->parts.at);
	free(sum->name);
}

static bool is_of_several_hosts(const struct sensor_sum *sum)
{
	for (size_t i = 0; i < sum->parts.count; i++)
		for (size_t j = 0; j < i; j++)
			if (strcmp(sum->parts.at[i].run->host, sum->parts.at[j].run->host) == 0)
				return false;
	return sum->parts.count > 1;
}

static void add_run(struct sensor_sums *sums, struct map *places, const struct analysis_run *run)
{
	ARRAY_EACH (each, run->series) {
		const struct series *series = *each;
		struct sensor_sum *sum;
		ssize_t place;

		if (series_watts(series) == 0)
			continue;
		place = map_get(places, series->path);
		if (place >= 0 && (size_t)place < sums->count) {
			sum = &sums->at[place];
		} else {
			map_set(places, series->path, sums->count);
			sum = ARRAY_ADD(*sums, {.name = xasprintf("%s, all hosts", series->path)});
		}
		ARRAY_ADD(sum->parts, series_open(run, series));
	}
}

struct sensor_sums sensor_sums_find(const struct analysis *analysis, size_t side)
{
	struct sensor_sums sums = {0};
	struct map places = {0};

	SIDE_EACH (run, analysis, side)
		if (*run->prefix)
			add_run(&sums, &places, run);
	map_free(&places);
	for (size_t i = sums.count; i-- > 0;) {
		if (is_of_several_hosts(&sums.at[i]))
			continue;
		free_sum(&sums.at[i]);
		ARRAY_REMOVE(sums, i);
	}
	return sums;
}

void sensor_sums_free(struct sensor_sums *sums)
{
	ARRAY_EACH (sum, *sums)
		free_sum(sum);
	free(sums->at);
}

struct energy sensor_sum_over(const struct sensor_sum *sum, int phase)
{
	struct energy energy = {.joules = NAN, .seconds = INFINITY};

	ARRAY_EACH (part, sum->parts) {
		struct stats stats = stats_over(part, phase_extent(part->run, phase), NULL);

		energy.is_partial |= stats.is_partial;
		energy.seconds = fmin(energy.seconds, stats.seconds);
		if (isnan(stats.joules))
			continue;
		energy.joules = (isnan(energy.joules) ? 0 : energy.joules) + stats.joules;
		energy.watts += stats.joules / stats.seconds;
	}
	return energy;
}
