#include "analysis/findings/measures.h"

#include <fnmatch.h>

#include "analysis/findings/names.h"
#include "base/text.h"
#include "dataset/devices.h"
#include "preset/facts.h"

/* Tools disagree if their means are this far apart, and further than the measure's `least`. */
#define DISAGREEMENT 0.15
#define CROSS_CHECK_ROWS_LEAST 3

/* What one source gives. */
struct reading {
	const struct host_collector *collector; /* the host's own, for one made of other measures */
	double *rows;                           /* and then the parts */
	int64_t step_ns;
	uint32_t *leaders;
	struct strings instances;
};

struct measuring {
	struct dataset *dataset;
	struct host *host;
	const struct measure *measure;
	bool is_read[COLLECTORS_MAX + 1]; /* by the collector's index, plus one */
	struct reading first;
	struct measured measured;
};

static void free_reading(struct reading *reading)
{
	FREE_ALL(reading->rows, reading->leaders);
	strings_free(&reading->instances);
}

static bool is_wanted(const struct measure *measure, const char *instance)
{
	AUTO_FREE char *globs = xstrdup(measure->instances);
	bool wanted = false;

	for (char *rest = globs, *glob; (glob = strsep(&rest, " \t"));)
		if (*glob && fnmatch(glob + (*glob == '!'), instance, 0) == 0)
			wanted = *glob != '!';
	return wanted;
}

/* Rounding must not take a share past its ends. */
static double *evaluate(const struct names *names, const struct measure *measure,
			const struct guarded_expr *source)
{
	double *rows = names_evaluate(names, source->value);
	AUTO_FREE double *holds =
		source->condition ? names_evaluate(names, source->condition) : NULL;
	bool is_share = strcmp(measure->unit, "%") == 0;

	for (size_t i = 0; i < names_count(names); i++) {
		size_t row = i < names->host->rows
				     ? i
				     : names->host->parts.at[i - names->host->rows].row;

		if (holds && !(holds[row] > 0))
			rows[i] = NAN;
		else if (is_share && rows[i] < 1e-9 && rows[i] > -1)
			rows[i] = 0;
	}
	return rows;
}

static void combine(struct reading *reading, enum combine how, const double *rows, size_t count)
{
	for (size_t i = 0; i < count; i++) {
		if (how == COMBINE_SUM && !isnan(reading->rows[i])) {
			reading->rows[i] += isnan(rows[i]) ? 0 : rows[i];
		} else if (rows[i] > reading->rows[i] || isnan(reading->rows[i])) {
			reading->rows[i] = rows[i];
			if (reading->leaders)
				reading->leaders[i] = (uint32_t)reading->instances.count;
		}
	}
}

static void read_instances(struct names names, const struct measure *measure,
			   const struct guarded_expr *source, struct reading *reading)
{
	AUTO_STRINGS struct strings found = {0};

	for (size_t i = 0; expr_use(source->value, i); i++)
		names_list_instances(&names, expr_use(source->value, i)->name, &found);
	for (size_t i = 0; i < found.count; i++) {
		AUTO_FREE double *rows = NULL;

		names.instance = found.items[i];
		if (!is_wanted(measure, names.instance) ||
		    !device_counts_once(names.host, measure->devices, names.instance, &found))
			continue;
		if (reading->rows) {
			rows = evaluate(&names, measure, source);
			combine(reading, measure->combine, rows, names_count(&names));
		} else {
			reading->rows = evaluate(&names, measure, source);
			reading->leaders =
				measure->combine == COMBINE_MAX
					? xcalloc(names_count(&names), sizeof(*reading->leaders))
					: NULL;
		}
		strings_add(&reading->instances, names.instance);
	}
}

/* The collector of the first column that it names; NULL if it names none. */
static const struct host_collector *owner_of(const struct names *names, const struct expr *expr)
{
	const struct host_collector *owner = NULL;

	for (size_t i = 0; expr_use(expr, i); i++) {
		const struct column *column = names_column(names, expr_use(expr, i)->name);

		if (column)
			return column->collector;
		owner = expr_use(expr, i)->is_glob ? &names->host->own : owner;
	}
	return owner;
}

/* Returns whether the source gives any value for the reading's collector. */
static bool read_source(const struct measuring *measuring, const struct guarded_expr *source,
			struct reading *reading)
{
	const struct measure *measure = measuring->measure;
	struct names names = {measuring->dataset,
			      measuring->host,
			      reading->collector,
			      .in_bytes = unit_in_bytes(measure->unit) == 1,
			      .converts_pages = measure->is_builtin,
			      .step_ns = &reading->step_ns};
	bool has_each = false;

	for (size_t i = 0; expr_use(source->value, i); i++)
		has_each |= strstr(expr_use(source->value, i)->name, "." EACH ".") != NULL;
	if (has_each) {
		read_instances(names, measure, source, reading);
	} else if (owner_of(&names, source->value) == reading->collector) {
		/* Its other names may be of other collectors. */
		names.preferred = names.collector;
		names.collector = NULL;
		reading->rows = evaluate(&names, measure, source);
	}
	for (size_t i = 0; reading->rows && i < names.host->rows; i++)
		if (!isnan(reading->rows[i]))
			return true;
	return false;
}

/* The first row is left out: each tool's window there goes back to its own start. */
static void cross_check(struct measuring *measuring, const struct reading *other)
{
	const struct measure *measure = measuring->measure;
	const struct reading *one = &measuring->first;
	double sums[2] = {0, 0}, rows = 0;

	for (size_t i = 1; i < measuring->host->rows; i++) {
		if (isnan(one->rows[i]) || isnan(other->rows[i]))
			continue;
		rows++;
		sums[0] += one->rows[i];
		sums[1] += other->rows[i];
	}
	if (rows >= CROSS_CHECK_ROWS_LEAST &&
	    fabs(sums[0] - sums[1]) >
		    fmax(measure->least * rows, DISAGREEMENT * fmax(fabs(sums[0]), fabs(sums[1]))))
		ARRAY_ADD(measuring->measured.disagreements,
			  {KEPT_TEXT(measuring->dataset, "%s and %s disagree on %s",
				     one->collector->name, other->collector->name, measure->about),
			   other->collector->name,
			   {sums[0] / rows, sums[1] / rows}});
}

static void try_source(struct measuring *measuring, const struct guarded_expr *source,
		       const struct host_collector *collector)
{
	const struct measure *measure = measuring->measure;
	bool *is_read =
		&measuring->is_read[collector == &measuring->host->own ? 0 : collector->index + 1];
	struct reading reading = {.collector = collector};

	if (*is_read || (measuring->first.rows && !measure->cross_check && !measure->is_greatest))
		return;
	*is_read = read_source(measuring, source, &reading);
	if (*is_read && !measuring->first.rows) {
		measuring->first = reading;
		return;
	}
	if (*is_read && measure->is_greatest)
		combine(&(struct reading){.rows = measuring->first.rows}, COMBINE_MAX, reading.rows,
			measuring->host->rows + measuring->host->parts.count);
	else if (*is_read)
		cross_check(measuring, &reading);
	free_reading(&reading);
}

static void try_facts(struct measuring *measuring, const struct host_collector *collector)
{
	const struct fact *fact;

	for (size_t i = 0;
	     collector->is_chosen && (fact = facts_at(collector->preset, FACT_MEASURE, i)); i++) {
		AUTO_BUFFER struct buffer why = {0};
		struct guarded_expr source = {0};

		if (strcmp(fact->columns, measuring->measure->name) == 0 &&
		    guarded_expr_parse(fact->text, &source, &why) == 0)
			try_source(measuring, &source, collector);
		guarded_expr_free(&source);
	}
}

static void try_tools(struct measuring *measuring)
{
	AUTO_FREE char *preferred = xstrdup(measuring->measure->preferred);

	for (char *rest = preferred, *name; (name = strsep(&rest, " "));)
		ARRAY_EACH (collector, measuring->host->collectors)
			if ((*collector)->preset && strcmp((*collector)->preset->name, name) == 0)
				try_facts(measuring, *collector);
	ARRAY_EACH (collector, measuring->host->collectors)
		try_facts(measuring, *collector);
}

static void keep(struct measuring *measuring)
{
	const struct measure *measure = measuring->measure;
	struct dataset *dataset = measuring->dataset;
	struct measured *measured = dataset_keep(dataset, xcalloc(1, sizeof(*measured)));
	struct reading *reading = &measuring->first;
	struct column like = {
		&measuring->host->own, measure->name, NULL,
		measure->name,         measure->unit, measure->is_level ? KIND_GAUGE : KIND_RATE,
		.role = COLUMN_MEASURE};
	struct column *column = host_add_computed(measuring->host, &like, reading->rows);
	const double *parts = reading->rows + measuring->host->rows;

	for (size_t i = 0; i < measuring->host->parts.count && !measure->is_level && !column->edges;
	     i++)
		if (!isnan(parts[i]))
			column_set_parts(column, parts);
	column->step_ns = reading->step_ns;
	*measured = measuring->measured;
	measured->source = reading->collector->name;
	for (size_t i = 0; reading->leaders && i < reading->instances.count; i++)
		ARRAY_ADD(measured->instances,
			  KEPT_TEXT(dataset, "%s", reading->instances.items[i]));
	measured->leaders = dataset_keep(dataset, reading->leaders);
	reading->leaders = NULL;
	dataset_keep(dataset, measured->instances.at);
	dataset_keep(dataset, measured->disagreements.at);
	column->measured = measured;
	column->subject = measure->subject;
}

static void note_unknown(struct dataset *dataset, const struct rulebook *rules,
			 const struct host_collector *collector)
{
	AUTO_OMISSIONS struct omissions notes = {0};
	const struct fact *fact;

	for (size_t i = 0; (fact = facts_at(collector->preset, FACT_MEASURE, i)); i++)
		if (!rulebook_find_measure(rules, fact->columns))
			omissions_say(&notes, OMISSION_NOTE, collector->name,
				      "its preset gives %s, which is no built-in measure",
				      fact->columns);
	omissions_merge(&dataset->notes, &notes, NULL);
}

void measures_find(struct dataset *dataset, const struct rulebook *rules, struct host *host)
{
	ARRAY_EACH (collector, host->collectors)
		note_unknown(dataset, rules, *collector);
	ARRAY_EACH (measure, rules->measures) {
		struct measuring measuring = {dataset, host, measure, .measured.measure = measure};

		ARRAY_EACH (source, measure->sources) {
			ARRAY_EACH (collector, host->collectors)
				try_source(&measuring, source, *collector);
			try_source(&measuring, source, &host->own);
		}
		if (measure->is_builtin)
			try_tools(&measuring);
		if (measuring.first.rows)
			keep(&measuring);
		free_reading(&measuring.first);
	}
}
