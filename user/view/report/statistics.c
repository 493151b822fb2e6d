#include "view/report/statistics.h"

#include "base/text.h"
#include "view/analysis/phases.h"
#include "view/analysis/sensors.h"

#define JOULES_A_WATT_HOUR 3600

static void set_number(json_t *object, const char *key, double value)
{
	if (isfinite(value))
		json_object_set_new(object, key, json_real(value));
}

/* Takes over `stats`, which may be NULL. */
static void set_phase(json_t *all, int phase, json_t *stats)
{
	AUTO_FREE char *index = xasprintf("%d", phase);

	if (stats)
		json_object_set_new(all,
				    phase == PHASE_WHOLE     ? "all"
				    : phase == PHASE_WORKING ? "work"
							     : index,
				    stats);
}

static json_t *energy_json(struct energy energy)
{
	json_t *json = json_pack("{sb}", "partial", energy.is_partial);

	if (isnan(energy.joules))
		return json;
	set_number(json, "joules", energy.joules);
	set_number(json, "watt_hours", energy.joules / JOULES_A_WATT_HOUR);
	set_number(json, "watts", energy.watts);
	set_number(json, "seconds", energy.seconds);
	return json;
}

/* NULL if it has no values in that time. */
static json_t *stats_json(const struct opened *opened, int phase)
{
	struct numbers rows = {0};
	struct stats stats = stats_over(opened, phase_extent(opened->run, phase), &rows);
	json_t *json;

	if (rows.count == 0)
		return NULL;
	json = energy_json((struct energy){stats.joules, stats.joules / stats.seconds,
					   stats.seconds, stats.is_partial});
	set_number(json, "rows", (double)rows.count);
	set_number(json, "mean", stats.mean);
	set_number(json, "min", stats.min);
	set_number(json, "p50", numbers_percentile(&rows, 50));
	set_number(json, "p95", numbers_percentile(&rows, 95));
	if (opened->series->role == SERIES_OWN)
		set_number(json, "p99", numbers_percentile(&rows, 99));
	set_number(json, "max", stats.max);
	set_number(json, "total", stats.total);
	free(rows.at);
	return json;
}

json_t *statistics_of_series(const struct analysis *analysis, const struct opened *opened)
{
	json_t *json = json_object();

	set_phase(json, PHASE_WHOLE, stats_json(opened, PHASE_WHOLE));
	for (int phase = 0; (size_t)phase < analysis->shown.count; phase++)
		set_phase(json, phase, stats_json(opened, phase));
	return json;
}

json_t *statistics_of_sums(const struct analysis *analysis, size_t side)
{
	struct sensor_sums sums = sensor_sums_find(analysis, side);
	json_t *json = json_array();

	ARRAY_EACH (sum, sums) {
		json_t *stats = json_object();

		for (int phase = PHASE_WORKING; phase < (int)analysis->shown.count; phase++) {
			struct energy energy = phase == NO_PHASE ? (struct energy){.joules = NAN}
								 : sensor_sum_over(sum, phase);

			set_phase(stats, phase, isnan(energy.joules) ? NULL : energy_json(energy));
		}
		json_array_append_new(
			json, json_pack("{so so}", "name", text_json(sum->name), "stats", stats));
	}
	sensor_sums_free(&sums);
	return json;
}
