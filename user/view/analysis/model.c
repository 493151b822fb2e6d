#include "view/analysis/model.h"

#include "base/log.h"
#include "base/memory.h"
#include "base/number.h"

/* What a mark takes in memory, counted in values. */
#define MARK_WEIGHT 64

int analysis_phase(struct analysis *analysis, const char *path)
{
	ssize_t known = map_get(&analysis->phase_index, path);

	if (!*path)
		return NO_PHASE;
	if (known >= 0)
		return (int)known;
	map_set(&analysis->phase_index, path, analysis->phases.count);
	ARRAY_ADD(analysis->phases, {.path = xstrdup(path), .shown = NO_PHASE});
	return (int)analysis->phases.count - 1;
}

struct series *analysis_add_series(struct analysis *analysis, struct analysis_run *run,
				   const struct series *like)
{
	struct series *series = xcalloc(1, sizeof(*series));

	*series = (struct series){
		.collector = like->collector,
		.path = xstrdup(like->path),
		.instance = xstrdup(like->instance ?: ""),
		.name = xstrdup(like->name),
		.unit = xstrdup(like->unit),
		.kind = like->kind,
		.role = like->role,
		.values.spill = &analysis->spill,
		.windows_s.spill = &analysis->spill,
		.id = analysis->series_count++,
		.last = NAN,
	};
	ARRAY_ADD(run->series, series);
	ARRAY_ADD(series->collector->series, series);
	return series;
}

struct series *analysis_add_own(struct analysis *analysis, struct analysis_run *run,
				struct analysis_collector *collector, const char *name)
{
	AUTO_FREE char *path =
		xasprintf("%s%s%s", collector->name, *collector->name ? "." : "", name);

	return analysis_add_series(analysis, run,
				   &(struct series){collector, path, .name = (char *)name,
						    .unit = "us", .role = SERIES_OWN});
}

void analysis_set(struct analysis *analysis, struct series *series, size_t sample_index,
		  double value)
{
	size_t count = series->values.count;

	if (!isfinite(value) || (count > 0 && sample_index < series->first + count))
		return;
	if (count == 0)
		series->first = sample_index;
	values_put(&series->values, sample_index - series->first, value);
	analysis->values += series->values.count - count;
}

void analysis_add_mark(struct analysis *analysis, struct analysis_run *run, const char *name,
		       const char *path, struct analysis_mark mark)
{
	mark.name = xstrdup(name);
	mark.phase = path ? analysis_phase(analysis, path) : NO_PHASE;
	run->has_spans |= mark.phase != NO_PHASE;
	ARRAY_ADD(run->marks, mark);
	analysis->values += MARK_WEIGHT;
}

void analysis_log_warnings(const struct analysis *analysis)
{
	ARRAY_EACH (run, analysis->runs)
		log_lines(run->name, &run->warnings);
	log_lines(NULL, &analysis->notes);
}

static void free_collector(struct analysis_collector *collector)
{
	if (!collector)
		return;
	for (size_t i = 0; i < COUNT_OF(collector->episodes); i++)
		free(collector->episodes[i].at);
	free(collector->name);
	free(collector->preset);
	free(collector->samples.at);
	free(collector->series.at);
	free(collector);
}

/* What was worked out from the run. */
static void free_derived(struct analysis_run *run, size_t phase_count)
{
	ARRAY_EACH (program, run->programs)
		free(program->name);
	ARRAY_EACH (measured, run->measures) {
		free(measured->source);
		strings_free(&measured->instances);
		values_free(&measured->leaders);
	}
	for (size_t i = 0; run->phases && i < phase_count; i++)
		free(run->phases[i].at);
	json_decref(run->disagreements);
	free(run->phases);
	free(run->whole.at);
	free(run->working.at);
	free(run->programs.at);
	free(run->measures.at);
	free(run->prefix);
}

static void free_run(struct analysis_run *run)
{
	ARRAY_EACH (result, run->results) {
		free(result->path);
		free(result->unit);
	}
	for (size_t i = 0; i < run->series.count; i++) {
		struct series *series = run->series.at[i];

		free(series->path);
		free(series->instance);
		free(series->name);
		free(series->unit);
		free(series->about);
		values_free(&series->values);
		values_free(&series->windows_s);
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
	run_info_free(&run->info);
	free(run->name);
	free(run->host);
	free(run->results.at);
	free(run->series.at);
	free(run->marks.at);
	free(run->rows.at);
}

void analysis_drop_run(struct analysis *analysis)
{
	free_run(&analysis->runs.at[--analysis->runs.count]);
}

void analysis_free(struct analysis *analysis)
{
	ARRAY_EACH (run, analysis->runs) {
		free_derived(run, analysis->shown.count);
		free_run(run);
	}
	for (size_t i = 0; i < analysis->phases.count; i++)
		free(analysis->phases.at[i].path);
	map_free(&analysis->phase_index);
	strings_free(&analysis->notes);
	spill_close(&analysis->spill);
	free(analysis->shown.at);
	free(analysis->phases.at);
	free(analysis->runs.at);
}
