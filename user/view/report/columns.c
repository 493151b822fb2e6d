#include "view/report/columns.h"

#include "analysis/findings/measures.h"
#include "analysis/statistics/band.h"
#include "analysis/statistics/pooled.h"
#include "base/parallel.h"
#include "base/text.h"
#include "dataset/phases.h"
#include "preset/facts.h"
#include "quantity/percentile.h"
#include "quantity/quantity.h"
#include "view/report/blocks.h"

#define JOULES_A_WATT_HOUR 3600
/* The columns that one block describes. */
#define BATCH_COLUMNS 16

struct writing {
	const struct dataset *dataset;
	const struct counted_case *of;
	size_t anchors;
	ARRAY(const struct column *) columns;
	json_t **ids; /* by batch */
	FILE *out;
};

static void set_number(json_t *object, const char *key, double value)
{
	if (isfinite(value))
		json_object_set_new(object, key, number_json(value));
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

json_t *sensor_sum_json(const struct dataset *dataset, const struct sensor_sum *sum)
{
	json_t *stats = json_object();

	for (int phase = PHASE_WORKING; phase < (int)dataset->phases.count; phase++)
		set_phase(stats, phase,
			  isnan(sum->by_phase[phase].joules) ? NULL
							     : energy_json(sum->by_phase[phase]));
	return json_pack("{so so}", "name", text_json(sum->name), "stats", stats);
}

/* NULL if it has no values in that time. */
static json_t *stats_json(const struct pool *pool, const struct column *column, int phase)
{
	struct numbers rows = {0};
	struct stats stats = pool_stats(pool, phase, &rows);
	json_t *json =
		rows.count > 0
			? energy_json((struct energy){stats.joules, stats.joules / stats.seconds,
						      stats.seconds, stats.is_partial})
			: NULL;

	if (json) {
		set_number(json, "rows", (double)rows.count);
		set_number(json, "mean", stats.mean);
		set_number(json, "min", stats.min);
		set_number(json, "p50", percentile(rows.at, rows.count, 50));
		set_number(json, "p95", percentile(rows.at, rows.count, 95));
		set_number(json, "p99",
			   column->role == COLUMN_OWN ? percentile(rows.at, rows.count, 99) : NAN);
		set_number(json, "max", stats.max);
		set_number(json, "total", stats.total);
	}
	free(rows.at);
	return json;
}

/* Six digits of a computed value are enough, and compress much better than seventeen. */
static double shortened(double value)
{
	double scale = 1;

	while (value > 0 && value * scale < 1e5 && scale < 1e22)
		scale *= 10;
	return value > 0 && value * scale < 1e5 ? value : round(value * scale) / scale;
}

/* The page has a number for each row in which the collector was due. */
static void add_values(struct blocks *blocks, const struct series *series, bool is_computed)
{
	for (size_t row = series->first; row < series->end; row++) {
		double value = series->values[row - series->first];

		if (sample_at(series->column->collector, (ssize_t)row))
			blocks_add_number(blocks, is_computed ? shortened(value) : value);
	}
}

static json_t *write_values(struct blocks *blocks, const struct series *series, bool is_computed)
{
	add_values(blocks, series, is_computed);
	return blocks_end(blocks, "values", series->column->id);
}

/* For each way to line the trials up: the least, the median and the greatest. NULL for one trial.
 */
static json_t *write_bands(const struct writing *writing, struct blocks *blocks,
			   const struct column *column)
{
	const struct counted_case *of = writing->of;
	struct series series = {column, .end = column->collector->host->rows};

	if (of->trials.count < 2 || column->role == COLUMN_OWN)
		return NULL;
	for (int phase = -1; phase < (int)writing->anchors; phase++) {
		struct band band = band_of_column(column, of->trials.at, of->trials.count,
						  phase < 0 ? PHASE_WORKING : phase);

		for (int i = 0; i < 3; i++) {
			series.values = (double *[]){band.low, band.median, band.high}[i];
			add_values(blocks, &series, true);
		}
		band_free(&band);
	}
	return blocks_end(blocks, "bands", column->id);
}

static json_t *write_column(const struct writing *writing, struct blocks *blocks,
			    const struct column *column)
{
	static const char *const roles[] = {
		[COLUMN_TOOL] = "tool",       [COLUMN_PROCESS] = "process",
		[COLUMN_OWN] = "own",         [COLUMN_MEASURE] = "measure",
		[COLUMN_PROGRAM] = "program", [COLUMN_TASKS] = "tool"};
	const struct measure *measure = column->measured ? column->measured->measure : NULL;
	bool was_total = column->kind == KIND_TOTAL;
	const struct trial *own = column->collector->host->trial;
	/* How well the tools were aligned is told of one trial. */
	struct pool pool = column->role == COLUMN_OWN ? pool_open(column, &own, 1)
						      : pool_open(column, writing->of->trials.at,
								  writing->of->trials.count);
	const struct series *series = pool.at;
	AUTO_FREE char *unit = was_total ? column_level_unit(column) : xstrdup(column->unit),
		       *total_unit = stats_total_unit(column);
	json_t *stats = json_object(), *json;
	json_int_t first = 0;

	while (series->column != column)
		series++;
	for (size_t row = 0; row < series->first; row++)
		first += sample_at(column->collector, (ssize_t)row) != 0;
	set_phase(stats, PHASE_WHOLE, stats_json(&pool, column, PHASE_WHOLE));
	for (int phase = 0; (size_t)phase < writing->dataset->phases.count; phase++)
		set_phase(stats, phase, stats_json(&pool, column, phase));
	json = json_pack("{sI so so so so so so so ss ss sb sb sI so so* so}", "id",
			 (json_int_t)column->id, "collector", text_json(column->collector->name),
			 "path", text_json(column->path), "instance", text_json(column->instance),
			 "name", text_json(column->name), "about",
			 text_json(measure ? measure->about
					   : facts_find(column->collector->preset, FACT_ABOUT,
							column->instance, column->name)),
			 "unit", text_json(unit), "total_unit", text_json(total_unit), "kind",
			 kind_name(series->kind), "role", roles[column->role], "was_total",
			 was_total, "is_power", column->watts > 0, "first", first, "values",
			 write_values(blocks, series,
				      was_total || measure || column->role == COLUMN_PROGRAM),
			 "band", write_bands(writing, blocks, column), "stats", stats);
	pool_close(&pool);
	if (measure)
		json_object_update_new(json, json_pack("{so so so}", "source",
						       text_json(column->measured->source), "chart",
						       text_json(measure->chart), "least",
						       number_json(measure->least)));
	return json;
}

static void write_batch(void *context, size_t batch)
{
	const struct writing *writing = context;
	struct blocks blocks = {.out = writing->out};
	json_t *json = json_array();

	for (size_t i = batch * BATCH_COLUMNS;
	     i < writing->columns.count && i / BATCH_COLUMNS == batch; i++)
		json_array_append_new(json, write_column(writing, &blocks, writing->columns.at[i]));
	blocks_add_json(&blocks, json);
	writing->ids[batch] =
		blocks_end(&blocks, "series", writing->columns.at[batch * BATCH_COLUMNS]->id);
	blocks_free(&blocks);
}

json_t *columns_write(const struct dataset *dataset, const struct counted_case *of,
		      const struct host *host, const struct shown *shown, size_t anchors, FILE *out)
{
	struct writing writing = {dataset, of, anchors, .out = out};
	json_t *json = json_array();
	size_t batches;

	ARRAY_EACH (column, *shown)
		if ((*column)->collector->host == host)
			ARRAY_ADD(writing.columns, *column);
	batches = (writing.columns.count + BATCH_COLUMNS - 1) / BATCH_COLUMNS;
	writing.ids = xcalloc(batches + 1, sizeof(*writing.ids));
	parallel_for(batches, write_batch, &writing);
	for (size_t i = 0; i < batches; i++)
		json_array_append_new(json, writing.ids[i]);
	FREE_ALL(writing.ids, writing.columns.at);
	return json;
}
