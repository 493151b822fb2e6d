#include "view/analysis/model.h"

#include "base/memory.h"
#include "base/number.h"

/* What a mark takes in memory, counted in values. */
#define MARK_WEIGHT 64

int report_phase(struct report *report, const char *path)
{
	ssize_t known = map_get(&report->phase_index, path);

	if (!*path)
		return NO_PHASE;
	if (known >= 0)
		return (int)known;
	map_set(&report->phase_index, path, report->phases.count);
	ARRAY_ADD(report->phases, {.path = xstrdup(path), .parent = NO_PHASE, .shown = NO_PHASE});
	return (int)report->phases.count - 1;
}

struct report_series *report_add_series(struct report *report, struct report_run *run,
					struct report_collector *collector, const char *name)
{
	struct report_series *series = xcalloc(1, sizeof(*series));

	series->collector = collector;
	series->name = xstrdup(name);
	series->id = report->series_count++;
	ARRAY_ADD(run->series, series);
	return series;
}

void report_set(struct report *report, struct report_series *series, size_t sample_index,
		double value)
{
	if (!isfinite(value))
		return;
	if (series->values.count == 0)
		series->first = sample_index;
	while (series->first + series->values.count <= sample_index) {
		ARRAY_ADD(series->values,
			  series->first + series->values.count == sample_index ? value : NAN);
		report->values++;
	}
}

void report_add_mark(struct report *report, struct report_run *run, const char *name,
		     const char *path, struct report_mark mark)
{
	mark.name = xstrdup(name);
	mark.phase = path ? report_phase(report, path) : NO_PHASE;
	if (mark.phase != NO_PHASE)
		report->phases.at[mark.phase].is_span = run->has_spans = true;
	ARRAY_ADD(run->marks, mark);
	report->values += MARK_WEIGHT;
}

static void free_collector(struct report_collector *collector)
{
	if (!collector)
		return;
	for (size_t i = 0; i < COUNT_OF(collector->episodes); i++)
		free(collector->episodes[i].at);
	free(collector->name);
	free(collector->preset);
	free(collector->samples.at);
	free(collector);
}

static void free_run(struct report_run *run)
{
	for (size_t i = 0; i < run->series.count; i++) {
		struct report_series *series = run->series.at[i];

		free(series->path);
		free(series->instance);
		free(series->name);
		free(series->unit);
		free(series->values.at);
		free(series);
	}
	for (size_t i = 0; i < run->marks.count; i++) {
		free(run->marks.at[i].name);
		json_decref(run->marks.at[i].fields);
	}
	for (int i = 0; i < COLLECTORS_MAX; i++)
		free_collector(run->collectors[i]);
	free_collector(run->own);
	json_decref(run->summary);
	json_decref(run->notices);
	strings_free(&run->warnings);
	free(run->series.at);
	free(run->marks.at);
	free(run->rows.at);
}

void report_free(struct report *report)
{
	for (size_t i = 0; i < report->runs.count; i++)
		free_run(&report->runs.at[i]);
	for (size_t i = 0; i < report->phases.count; i++)
		free(report->phases.at[i].path);
	map_free(&report->phase_index);
	strings_free(&report->notes);
	free(report->phases.at);
	free(report->runs.at);
}
