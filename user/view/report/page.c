#include "view/report/page.h"
#include "event/schema.h"

#include <assert.h>
#include <openssl/evp.h>
#include <string.h>
#include <zlib.h>

#include "base/clock.h"
#include "base/memory.h"
#include "base/number.h"
#include "base/text.h"
#include "read/table/cell.h"
#include "view/analysis/pairs.h"
#include "view/analysis/stats.h"

#define DATA_LINE "<!-- data -->"
#define GZIP_WINDOW_BITS (15 + 16)
/* The default of 6 takes four times as long for a tenth less. */
#define GZIP_LEVEL 4

struct page {
	struct analysis *analysis;
	FILE *out;
	z_stream zip;
	struct buffer text; /* of the next block */
	int blocks;
};

static void write_block(struct page *page, const char *id)
{
	z_stream *zip = &page->zip;
	size_t room = deflateBound(zip, page->text.size) + 32;
	AUTO_FREE unsigned char *packed = xreallocarray(NULL, room, 1);
	AUTO_FREE unsigned char *encoded = xreallocarray(NULL, room / 3 + 2, 4);

	zip->next_in = (unsigned char *)buffer_text(&page->text);
	zip->avail_in = (unsigned)page->text.size;
	zip->next_out = packed;
	zip->avail_out = (unsigned)room;
	deflate(zip, Z_FINISH);
	EVP_EncodeBlock(encoded, packed, (int)zip->total_out);
	fprintf(page->out, "<script type=\"application/gzip\" id=\"%s\">%s</script>\n", id,
		encoded);
	deflateReset(zip);
	buffer_resize(&page->text, 0);
}

/* Each number ends in a comma, and a missing one is empty. */
static void add_number(struct page *page, double value)
{
	cell_add_number(&page->text, value);
	buffer_add(&page->text, ",", 1);
}

/* Returns the id of the block of the numbers that were added. */
static json_t *end_numbers(struct page *page)
{
	char id[16];

	snprintf(id, sizeof(id), "b%d", page->blocks++);
	write_block(page, id);
	return json_string(id);
}

/* The page's time: seconds from the first row of the run's side. */
static double seconds(const struct analysis_run *run, double monotonic_ns)
{
	return (monotonic_ns - (double)run->origin_ns + (double)run->shift_ns) / SECOND;
}

/* Times are in microseconds, each from the one before, since such steps pack well. */
static json_t *collector_json(struct page *page, const struct analysis_run *run,
			      const struct analysis_collector *collector)
{
	json_t *episodes = json_object(), *bases = json_object(), *span = NULL;
	double last_us = 0;

	for (size_t kind = 0; kind < COUNT_OF(collector->episodes); kind++) {
		const struct numbers *edges = &collector->episodes[kind];

		last_us = round(-seconds(run, 0) * 1e6);
		for (size_t i = 0; i < edges->count; last_us = edges->at[i++])
			add_number(page, edges->at[i] - last_us);
		if (edges->count > 0)
			json_object_set_new(episodes, episode_name((enum episode_kind)kind),
					    end_numbers(page));
	}
	last_us = 0;
	for (size_t i = 0; i < collector->samples.count; i++) {
		double time_us =
			round(((double)run->rows.at[collector->samples.at[i].row].elapsed_ns +
			       (double)run->shift_ns) /
			      US);

		add_number(page, time_us - last_us);
		last_us = time_us;
	}
	for (int basis = 0; basis <= BASIS_SHARED; basis++)
		if (collector->bases[basis] > 0)
			json_object_set_new(bases, basis_labels[basis],
					    json_integer(collector->bases[basis]));
	if (collector->spans_ns.count > 0)
		span = json_pack("{sI sI}", "p50",
				 (json_int_t)histogram_percentile(&collector->spans_ns, 50), "max",
				 (json_int_t)collector->spans_ns.max);
	return json_pack("{so* so sI sI so so sI so so}", "span_ns", span, "bases", bases,
			 "estimated_instants", (json_int_t)collector->estimated_instants,
			 "estimated_spans", (json_int_t)collector->estimated_spans, "name",
			 text_json(collector->name), "preset", text_json(collector->preset),
			 "every", (json_int_t)collector->every, "episodes", episodes, "times",
			 end_numbers(page));
}

static void set_number(json_t *object, const char *key, double value)
{
	if (isfinite(value))
		json_object_set_new(object, key, json_real(value));
}

static double deviation_of(const struct numbers *values)
{
	double mean = 0, squares = 0;

	ARRAY_EACH (value, *values)
		mean += *value / (double)values->count;
	ARRAY_EACH (value, *values)
		squares += (*value - mean) * (*value - mean);
	return sqrt(squares / ((double)values->count - 1));
}

/* NULL if it has no values in that time. */
static json_t *stats_json(const struct opened *opened, const struct extent *extent)
{
	struct numbers rows = {0};
	struct stats stats = stats_over(opened, extent, &rows);
	json_t *json;

	if (rows.count == 0)
		return NULL;
	json = json_pack("{sI sb}", "rows", (json_int_t)rows.count, "partial", stats.is_partial);
	set_number(json, "mean", stats.mean);
	set_number(json, "sd", deviation_of(&rows));
	set_number(json, "min", stats.min);
	set_number(json, "p50", numbers_percentile(&rows, 50));
	set_number(json, "p95", numbers_percentile(&rows, 95));
	if (opened->series->role == SERIES_OWN)
		set_number(json, "p99", numbers_percentile(&rows, 99));
	set_number(json, "max", stats.max);
	set_number(json, "seconds", stats.seconds);
	set_number(json, "total", stats.total);
	set_number(json, "joules", stats.joules);
	free(rows.at);
	return json;
}

/* Under "all", and under the place of each phase in which it has values. */
static json_t *phases_stats_json(const struct analysis *analysis, const struct opened *opened)
{
	json_t *json = json_pack("{so*}", "all", stats_json(opened, &opened->run->whole));

	for (size_t i = 0; i < analysis->shown.count; i++) {
		AUTO_FREE char *key = xasprintf("%zu", i);
		json_t *stats = stats_json(opened, &opened->run->phases[i]);

		if (stats)
			json_object_set_new(json, key, stats);
	}
	return json;
}

/* Six digits of a quotient are enough for a chart, and pack much better than seventeen. */
static double shortened(double value)
{
	double scale = value > 0 ? pow(10, fmax(5 - floor(log10(value)), 0)) : 1;

	return round(value * scale) / scale;
}

static json_t *series_json(struct page *page, const struct analysis_run *run,
			   const struct series *series)
{
	AUTO_OPENED struct opened opened = series_open(run, series);

	for (size_t i = 0; i < series->values.count; i++)
		add_number(page,
			   series->was_total ? shortened(opened.values[i]) : opened.values[i]);
	return json_pack("{sI so so so so so ss sb sb sf sI so so}", "id", (json_int_t)series->id,
			 "collector", text_json(series->collector->name), "path",
			 text_json(series->path), "instance", text_json(series->instance), "name",
			 text_json(series->name), "unit", text_json(series->unit), "kind",
			 kind_name(series->kind), "own", series->role == SERIES_OWN, "was_total",
			 series->was_total, "watts", series_watts(series), "first",
			 (json_int_t)series->first, "values", end_numbers(page), "stats",
			 phases_stats_json(page->analysis, &opened));
}

static json_t *marks_json(const struct analysis *analysis, const struct analysis_run *run)
{
	json_t *json = json_array();

	ARRAY_EACH (mark, run->marks) {
		json_t *one = json_pack("{so sf si sO*}", "name", text_json(mark->name), "begin",
					seconds(run, (double)mark->begin_ns), "depth", mark->depth,
					"fields", mark->fields);

		if (mark->phase != NO_PHASE)
			json_object_update_new(
				one,
				json_pack("{sf si sb}", "end", seconds(run, (double)mark->end_ns),
					  "phase", analysis->phases.at[mark->phase].shown,
					  "never_ended", mark->never_ended));
		json_array_append_new(json, one);
	}
	return json;
}

static json_t *run_json(struct page *page, const struct analysis_run *run)
{
	json_t *collectors = json_array(), *series = json_array(), *notices = json_array(), *notice;
	double shift_s = (double)run->shift_ns / SECOND;
	size_t index;

	json_array_append_new(collectors, collector_json(page, run, run->own));
	for (int i = 0; i < COLLECTORS_MAX; i++)
		if (run->collectors[i])
			json_array_append_new(collectors,
					      collector_json(page, run, run->collectors[i]));
	for (size_t i = 0; i < run->series.count; i++)
		if (run->series.at[i]->role == SERIES_OWN ||
		    (run->series.at[i]->values.count > 0 && run->series.at[i]->role < SERIES_OWN))
			json_array_append_new(series, series_json(page, run, run->series.at[i]));
	json_array_foreach (run->notices, index, notice)
		json_array_append_new(
			notices,
			json_pack("[fO]",
				  seconds(run, json_number_value(json_array_get(notice, 0))),
				  json_array_get(notice, 1)));
	return json_pack("{so sI sI sf sf sf sI sO so so so so so}", "name", text_json(run->name),
			 "side", (json_int_t)run->side, "origin_ms",
			 (json_int_t)((run->origin_wall_ns - run->shift_ns) / MS), "period",
			 (double)run->period_ns / SECOND, "first",
			 (double)run->rows.at[0].elapsed_ns / SECOND + shift_s, "last",
			 (double)run->rows.at[run->rows.count - 1].elapsed_ns / SECOND + shift_s,
			 "rows", (json_int_t)run->rows.count, "summary", run->summary, "tracks",
			 collectors, "series", series, "marks", marks_json(page->analysis, run),
			 "notices", notices, "troubles", texts_json(&run->warnings));
}

static json_t *phases_json(const struct analysis *analysis)
{
	json_t *json = json_array();

	ARRAY_EACH (path, analysis->shown)
		json_array_append_new(json, text_json(*path));
	return json;
}

static int add_text(const char *text, size_t size, void *buffer)
{
	buffer_add(buffer, text, size);
	return 0;
}

void report_write(struct analysis *analysis, const char *html, const char *title, FILE *out)
{
	const char *place = strstr(html, DATA_LINE);
	struct page page = {.analysis = analysis, .out = out};
	json_auto_t *model = json_pack("{ss so so so s[]}", "version", LOCKSTEP_VERSION, "title",
				       text_json(title), "phases", phases_json(analysis), "pairs",
				       analysis_pairs(analysis), "runs");

	assert(place);
	if (deflateInit2(&page.zip, GZIP_LEVEL, Z_DEFLATED, GZIP_WINDOW_BITS, 8,
			 Z_DEFAULT_STRATEGY) != Z_OK)
		abort();
	fwrite(html, 1, (size_t)(place - html), out);
	for (size_t i = 0; i < analysis->runs.count; i++)
		json_array_append_new(json_object_get(model, "runs"),
				      run_json(&page, &analysis->runs.at[i]));
	json_object_set_new(model, "notes", texts_json(&analysis->notes));
	json_dump_callback(model, add_text, &page.text, JSON_COMPACT | JSON_REAL_PRECISION(15));
	write_block(&page, "model");
	fputs(place + strlen(DATA_LINE), out);
	deflateEnd(&page.zip);
	buffer_free(&page.text);
}
