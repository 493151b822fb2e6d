#include "view/analysis/findings/measures.h"

#include <fnmatch.h>

#include "base/text.h"
#include "view/analysis/findings/finding.h"
#include "view/analysis/findings/names.h"
#include "view/analysis/phases.h"
#include "view/analysis/quantity.h"

/* Tools disagree if their means are this far apart, and further than the measure's `least`. */
#define DISAGREEMENT 0.15
#define CROSS_CHECK_ROWS_LEAST 3

/* What one source gives. */
struct reading {
	const struct analysis_collector
		*collector; /* the run's own, for one made of other measures */
	double *rows, *leaders;
	struct strings instances;
};

static void free_reading(struct reading *reading)
{
	free(reading->rows);
	free(reading->leaders);
	strings_free(&reading->instances);
	*reading = (struct reading){0};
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
			const struct measure_source *source)
{
	double *rows = names_evaluate(names, source->value);
	AUTO_FREE double *holds =
		source->condition ? names_evaluate(names, source->condition) : NULL;
	bool is_share = strcmp(measure->unit, "%") == 0;

	for (size_t i = 0; i < names->run->rows.count; i++)
		if (holds && !(holds[i] > 0))
			rows[i] = NAN;
		else if (is_share && rows[i] < 0 && rows[i] > -1)
			rows[i] = 0;
	return rows;
}

static void combine(struct reading *reading, const struct measure *measure, const double *rows,
		    size_t count)
{
	for (size_t i = 0; i < count; i++) {
		if (measure->combine == COMBINE_SUM && !isnan(reading->rows[i]))
			reading->rows[i] += isnan(rows[i]) ? 0 : rows[i];
		else if (rows[i] > reading->rows[i] || isnan(reading->rows[i])) {
			reading->rows[i] = rows[i];
			reading->leaders[i] = (double)reading->instances.count;
		}
	}
}

static void read_instances(struct names names, const struct measure *measure,
			   const struct measure_source *source, struct reading *reading)
{
	AUTO_STRINGS struct strings found = {0};
	size_t count = names.run->rows.count;

	for (size_t i = 0; expr_use(source->value, i); i++)
		names_list_instances(&names, expr_use(source->value, i)->name, &found);
	for (size_t i = 0; i < found.count; i++) {
		AUTO_FREE double *rows = NULL;

		if (!is_wanted(measure, found.items[i]))
			continue;
		names.instance = found.items[i];
		rows = evaluate(&names, measure, source);
		if (reading->rows) {
			combine(reading, measure, rows, count);
		} else {
			reading->rows = rows;
			reading->leaders = xcalloc(count, sizeof(*reading->leaders));
			rows = NULL;
		}
		strings_add(&reading->instances, found.items[i]);
	}
}

static bool has_each(const struct expr *expr)
{
	for (size_t i = 0; expr_use(expr, i); i++)
		if (strstr(expr_use(expr, i)->name, "." EACH "."))
			return true;
	return false;
}

/* NULL if the expression names none of the run's. */
static const struct series *first_series(const struct names *names, const struct expr *expr)
{
	const struct series *series = NULL;

	for (size_t i = 0; !series && expr_use(expr, i); i++)
		series = names_series(names, expr_use(expr, i)->name);
	return series;
}

static bool has_glob(const struct expr *expr)
{
	for (size_t i = 0; expr_use(expr, i); i++)
		if (expr_use(expr, i)->is_glob)
			return true;
	return false;
}

/* Returns whether the source gives any value for the collector of `names`. */
static bool read_source(struct names names, const struct measure *measure,
			const struct measure_source *source, struct reading *reading)
{
	const struct analysis_collector *collector = names.collector;

	if (has_each(source->value)) {
		read_instances(names, measure, source, reading);
	} else {
		const struct series *first = first_series(&names, source->value);
		const struct analysis_collector *owner = first ? first->collector
							 : has_glob(source->value) ? names.run->own
										   : NULL;

		/* Its other names may be of other collectors. */
		names.preferred = collector;
		names.collector = NULL;
		if (owner == collector)
			reading->rows = evaluate(&names, measure, source);
	}
	reading->collector = collector;
	for (size_t i = 0; reading->rows && i < names.run->rows.count; i++)
		if (!isnan(reading->rows[i]))
			return true;
	free_reading(reading);
	return false;
}

/* The first row is left out: each tool's window there goes back to its own start. */
static void cross_check(struct analysis *analysis, struct analysis_run *run,
			const struct measure *measure, const struct reading *one,
			const struct reading *other)
{
	const struct reading *both[] = {one, other};
	double means[2] = {0, 0}, rows = 0;
	AUTO_FREE char *what = NULL;
	json_t *finding;

	for (size_t i = 1; i < run->rows.count; i++) {
		if (isnan(one->rows[i]) || isnan(other->rows[i]))
			continue;
		rows++;
		means[0] += (one->rows[i] - means[0]) / rows;
		means[1] += (other->rows[i] - means[1]) / rows;
	}
	if (rows < CROSS_CHECK_ROWS_LEAST ||
	    fabs(means[0] - means[1]) <=
		    fmax(measure->least, DISAGREEMENT * fmax(fabs(means[0]), fabs(means[1]))))
		return;
	what = xasprintf("%s and %s disagree on %s", one->collector->name, other->collector->name,
			 measure->about);
	finding = finding_new(analysis, run, "tools-disagree", PHASE_WHOLE, what,
			      "They may count different things, or one is wrong.");
	for (int i = 0; i < 2; i++)
		finding_add_evidence(finding,
				     (struct evidence){measure->name, both[i]->collector->name,
						       means[i], .unit = measure->unit});
	json_array_append_new(run->disagreements, finding);
}

static void keep(struct analysis *analysis, struct analysis_run *run, const struct measure *measure,
		 const struct reading *reading)
{
	struct series like = {run->own,
			      measure->name,
			      .name = measure->name,
			      .unit = measure->unit,
			      .kind = measure->is_level ? KIND_GAUGE : KIND_RATE,
			      .role = SERIES_MEASURE};
	struct measured *measured =
		ARRAY_ADD(run->measures,
			  {measure, analysis_add_series(analysis, run, &like),
			   xstrdup(reading->collector->name), .leaders.spill = &analysis->spill});
	bool has_leaders = measure->combine == COMBINE_MAX && reading->leaders;

	for (size_t i = 0; i < run->rows.count; i++) {
		analysis_set(analysis, measured->series, i, reading->rows[i]);
		if (has_leaders)
			values_add(&measured->leaders, reading->leaders[i]);
	}
	if (has_leaders)
		strings_extend(&measured->instances, &reading->instances);
}

static void find_measure(struct analysis *analysis, struct analysis_run *run,
			 const struct measure *measure)
{
	struct names names = {analysis, run, .in_bytes = unit_in_bytes(measure->unit) == 1};
	bool is_read[COLLECTORS_MAX + 1] = {0};
	struct reading first = {0};

	ARRAY_EACH (source, measure->sources) {
		for (int i = 0; i <= COLLECTORS_MAX && (!first.rows || measure->cross_check); i++) {
			struct reading reading = {0};

			names.collector = i < COLLECTORS_MAX ? run->collectors[i] : run->own;
			if (!names.collector || is_read[i] ||
			    !read_source(names, measure, source, &reading))
				continue;
			is_read[i] = true;
			if (!first.rows) {
				first = reading;
				continue;
			}
			cross_check(analysis, run, measure, &first, &reading);
			free_reading(&reading);
		}
	}
	if (first.rows)
		keep(analysis, run, measure, &first);
	free_reading(&first);
}

void measures_find(struct analysis *analysis, struct analysis_run *run)
{
	run->disagreements = json_array();
	ARRAY_EACH (measure, analysis->rules->measures)
		find_measure(analysis, run, measure);
}

const struct measured *measures_get(const struct analysis_run *run, const char *name)
{
	ARRAY_EACH (measured, run->measures)
		if (strcmp(measured->measure->name, name) == 0)
			return measured;
	return NULL;
}
