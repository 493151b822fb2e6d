#include "view/analysis/stats.h"

#include <string.h>

#include "base/clock.h"
#include "base/memory.h"
#include "base/number.h"

struct tally {
	struct numbers values;
	double seconds;
	double integral; /* of the value over those seconds; for a count, its plain sum */
};

double report_watts(const struct report_series *series)
{
	static const struct {
		const char *unit;
		bool is_count;
		double factor;
	} units[] = {
		{"W", false, 1},     {"Watts", false, 1}, {"kW", false, 1e3},
		{"mW", false, 1e-3}, {"uW", false, 1e-6}, {"J/s", false, 1},
		{"J", true, 1},      {"Joules", true, 1}, {"uJ/s", false, 1e-6},
	};
	/* These are settings, in watts that nothing draws. */
	static const char *const limits[] = {"limit", "cap", "tdp", "max"};

	for (size_t i = 0; i < COUNT_OF(limits); i++)
		if (strcasestr(series->name, limits[i]))
			return 0;
	for (size_t i = 0; i < COUNT_OF(units); i++)
		if (strcasecmp(series->unit, units[i].unit) == 0 && series->unit[0] != 'M' &&
		    units[i].is_count == (series->kind == KIND_COUNT))
			return units[i].factor;
	return 0;
}

/* By nearest rank. Reorders the values. */
static double percentile(struct numbers *numbers, int percent)
{
	ssize_t rank = (ssize_t)ceil_div((int64_t)numbers->count * percent, 100) - 1;
	ssize_t low = 0, high = (ssize_t)numbers->count - 1;
	double *at = numbers->at;

	while (low < high) {
		/* A pivot from a fixed place is slow on values that rise and then fall. */
		double pivot = at[low + random() % (high - low + 1)];
		ssize_t i = low, j = high;

		while (i <= j) {
			while (at[i] < pivot)
				i++;
			while (at[j] > pivot)
				j--;
			if (i <= j) {
				double kept = at[i];

				at[i++] = at[j];
				at[j--] = kept;
			}
		}
		if (j < rank)
			low = i;
		if (rank < i)
			high = j;
	}
	return at[rank];
}

static void set_number(json_t *object, const char *key, double value)
{
	if (isfinite(value))
		json_object_set_new(object, key, json_real(value));
}

static json_t *tally_json(struct tally *tally, const struct report_series *series)
{
	const struct numbers *values = &tally->values;
	double count = (double)values->count, least = INFINITY, most = -INFINITY;
	double plain = 0, squares = 0;
	json_t *json = json_pack("{sI}", "rows", (json_int_t)values->count);

	for (size_t i = 0; i < values->count; i++) {
		plain += values->at[i];
		least = values->at[i] < least ? values->at[i] : least;
		most = values->at[i] > most ? values->at[i] : most;
	}
	plain /= count;
	for (size_t i = 0; i < values->count; i++)
		squares += (values->at[i] - plain) * (values->at[i] - plain);
	set_number(json, "mean",
		   series->kind == KIND_RATE ? tally->integral / tally->seconds : plain);
	set_number(json, "sd", sqrt(squares / (count - 1)));
	set_number(json, "min", least);
	set_number(json, "p50", percentile(&tally->values, 50));
	set_number(json, "p95", percentile(&tally->values, 95));
	if (series->is_own)
		set_number(json, "p99", percentile(&tally->values, 99));
	set_number(json, "max", most);
	set_number(json, "seconds", tally->seconds);
	if (series->kind == KIND_COUNT || strstr(series->unit, "/s"))
		set_number(json, "total", tally->integral);
	if (report_watts(series) > 0)
		set_number(json, "joules", tally->integral * report_watts(series));
	return json;
}

static void add(struct tally *tally, double value, double seconds, bool is_count)
{
	ARRAY_ADD(tally->values, value);
	tally->seconds += seconds;
	tally->integral += is_count ? value : value * seconds;
}

json_t *report_stats(const struct report *report, const struct report_run *run,
		     const struct report_series *series)
{
	AUTO_FREE struct tally *tallies =
		xcalloc((size_t)report->shown_count + 1, sizeof(*tallies));
	struct tally *all = &tallies[report->shown_count];
	double period_s = (double)series->collector->every * (double)run->period_ns / SECOND;
	bool is_count = series->kind == KIND_COUNT;
	json_t *json = json_object();

	for (size_t i = 0; i < series->values.count; i++) {
		const struct report_sample *sample =
			&series->collector->samples.at[series->first + i];
		double value = series->values.at[i];
		/* A rate after a gap is a mean over the gap too. A level says nothing of it. */
		double seconds = series->kind == KIND_GAUGE || isnan(sample->window_s)
					 ? period_s
					 : sample->window_s;

		if (!isfinite(value))
			continue;
		add(all, value, seconds, is_count);
		for (int phase = run->rows.at[sample->row].phase; phase != NO_PHASE;
		     phase = report->phases.at[phase].parent)
			if (report->phases.at[phase].shown != NO_PHASE)
				add(&tallies[report->phases.at[phase].shown], value, seconds,
				    is_count);
	}
	for (int i = 0; i <= report->shown_count; i++) {
		char key[16];

		snprintf(key, sizeof(key), "%d", i);
		if (tallies[i].values.count > 0)
			json_object_set_new(json, &tallies[i] == all ? "all" : key,
					    tally_json(&tallies[i], series));
		free(tallies[i].values.at);
	}
	return json;
}
