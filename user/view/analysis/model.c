#include "view/analysis/model.h"

#include <string.h>

#include "base/memory.h"
#include "base/number.h"

/* What a mark takes in memory, counted in values. */
#define MARK_WEIGHT 64

void numbers_add(struct numbers *numbers, double value)
{
	if (numbers->count == numbers->capacity) {
		numbers->capacity += numbers->capacity / 2 + 8;
		numbers->at = xreallocarray(numbers->at, numbers->capacity, sizeof(*numbers->at));
	}
	numbers->at[numbers->count++] = value;
}

void *report_grow(void *array, size_t count, size_t size)
{
	if ((count & (count - 1)) == 0)
		array = xreallocarray(array, count ? 2 * count : 1, size);
	memset((char *)array + count * size, 0, size);
	return array;
}

int report_phase(struct report *report, const char *path)
{
	json_t *known;

	if (!*path)
		return NO_PHASE;
	if (!report->phase_index)
		report->phase_index = json_object();
	known = json_object_get(report->phase_index, path);
	if (known)
		return (int)json_integer_value(known);
	json_object_set_new_nocheck(report->phase_index, path,
				    json_integer((json_int_t)report->phase_count));
	*REPORT_APPEND(report->phases, report->phase_count) =
		(struct report_phase){.path = xstrdup(path), .parent = NO_PHASE, .shown = NO_PHASE};
	return (int)report->phase_count - 1;
}

struct report_series *report_add_series(struct report *report, struct report_run *run,
					struct report_collector *collector, const char *name)
{
	struct report_series *series = xcalloc(1, sizeof(*series));

	series->collector = collector;
	series->name = xstrdup(name);
	series->id = report->series_count++;
	*REPORT_APPEND(run->series, run->series_count) = series;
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
		numbers_add(&series->values,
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
		report->phases[mark.phase].is_span = run->has_spans = true;
	*REPORT_APPEND(run->marks, run->mark_count) = mark;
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
	free(collector->samples);
	free(collector);
}

static void free_run(struct report_run *run)
{
	for (size_t i = 0; i < run->series_count; i++) {
		struct report_series *series = run->series[i];

		free(series->path);
		free(series->instance);
		free(series->name);
		free(series->unit);
		free(series->values.at);
		free(series);
	}
	for (size_t i = 0; i < run->mark_count; i++) {
		free(run->marks[i].name);
		json_decref(run->marks[i].fields);
	}
	for (int i = 0; i < COLLECTORS_MAX; i++)
		free_collector(run->collectors[i]);
	free_collector(run->own);
	json_decref(run->summary);
	json_decref(run->notices);
	strings_free(&run->warnings);
	free(run->series);
	free(run->marks);
	free(run->rows);
}

void report_free(struct report *report)
{
	for (size_t i = 0; i < report->run_count; i++)
		free_run(&report->runs[i]);
	for (size_t i = 0; i < report->phase_count; i++)
		free(report->phases[i].path);
	json_decref(report->phase_index);
	strings_free(&report->notes);
	free(report->phases);
	free(report->runs);
}
