#include "dataset/goal.h"

#include "base/text.h"
#include "dataset/series.h"
#include "preset/facts.h"

/* How a benchmark's throughput is found. */
struct recipe {
	char *name, *globs;
	bool is_guessed;
};

const struct result *host_find_result(const struct host *host, const char *path)
{
	const char *bare =
		text_starts_with(path, host->prefix) ? path + strlen(host->prefix) : path;

	ARRAY_EACH (collector, host->collectors)
		ARRAY_EACH (result, (*collector)->results)
			if (strcmp(result->path, bare) == 0)
				return result;
	return NULL;
}

static double sum_results(const struct host *host, enum fact_kind kind)
{
	double sum = 0;

	ARRAY_EACH (collector, host->collectors)
		ARRAY_EACH (result, (*collector)->results)
			if (facts_find((*collector)->preset, kind, result->instance, result->name))
				sum += fmax(result->value, 0);
	return sum;
}

double host_failed_share(const struct host *host)
{
	double failures = sum_results(host, FACT_FAILURES);

	return failures > 0 ? failures / fmax(sum_results(host, FACT_OPERATIONS), failures) : 0;
}

static bool is_part(const struct column *column, const struct host_collector *collector,
		    const char *globs)
{
	return column->collector == collector && column->role == COLUMN_TOOL &&
	       column->has_values && field_is_among(globs, column->instance, column->name);
}

/* Instances that ran one after another, as redis-benchmark's tests do, give their mean. */
static bool add_result(struct host_collector *collector, const struct recipe *recipe,
		       const char *path)
{
	const struct result *any = NULL;
	double sum = 0, count = 0;

	ARRAY_EACH (result, collector->results) {
		if (!field_is_among(recipe->globs, result->instance, result->name) ||
		    isnan(result->value))
			continue;
		any = any ?: result;
		sum += result->value * unit_factor(result->unit, any->unit);
		count++;
	}
	if (any && (recipe->is_guessed ||
		    facts_find(collector->preset, FACT_SUM, any->instance, any->name)))
		count = 1;
	if (any)
		ARRAY_ADD(collector->results,
			  {xstrdup(path), xstrdup(""), xstrdup(recipe->name), xstrdup(any->unit),
			   sum / count, any->more_is_better});
	return any;
}

static bool add_column(struct host_collector *collector, const struct recipe *recipe,
		       const char *path)
{
	struct host *host = collector->host;
	AUTO_FREE double *sums = values_copy(&(struct values){0}, host->rows);
	AUTO_FREE double *values = xcalloc(host->rows + 1, sizeof(*values));
	const struct column *any = NULL;

	ARRAY_EACH (column, host->columns) {
		if (!is_part(*column, collector, recipe->globs) ||
		    (any && (*column)->kind != any->kind))
			continue;
		any = any ?: *column;
		column_read(&(struct column_reader){.column = *column}, host->rows, values, NULL);
		for (size_t row = 0; row < host->rows; row++)
			sums[row] = isnan(values[row]) ? sums[row]
				    : isnan(sums[row]) ? values[row]
						       : sums[row] + values[row];
	}
	if (any)
		host_add_computed(host,
				  &(struct column){collector, (char *)path, NULL, recipe->name,
						   any->unit, .kind = any->kind},
				  sums)
			->more_is_better = any->more_is_better;
	return any;
}

/* Takes over the recipe's texts. Sets `path`, unless it is set, if the recipe finds anything. */
static void follow(struct host_collector *collector, struct recipe recipe, char **path)
{
	AUTO_FREE char *own = xasprintf("%s.%s", collector->name, recipe.name);

	if (!*path || strcmp(*path, own) == 0) {
		bool has_result = host_find_result(collector->host, own) ||
				  add_result(collector, &recipe, own);
		bool has_column = host_find_column(collector->host, own) ||
				  add_column(collector, &recipe, own);

		if (!*path && (has_result || has_column))
			*path = xstrdup(own);
	}
	FREE_ALL(recipe.name, recipe.globs);
}

/* A benchmark whose preset does not say is judged by its first amount per second. */
static void guess(struct host_collector *collector, char **path)
{
	const char *name = NULL;

	ARRAY_EACH (each, collector->host->columns)
		if (!name && (*each)->collector == collector && (*each)->kind == KIND_RATE &&
		    (*each)->has_values && (*each)->more_is_better)
			name = (*each)->name;
	ARRAY_EACH (result, collector->results)
		if (!name && result->more_is_better && strstr(result->unit, "/s"))
			name = result->name;
	if (!name)
		return;
	follow(collector,
	       (struct recipe){xstrdup(name), xasprintf("SUM.%s|all.%s|total.%s", name, name, name),
			       true},
	       path);
	follow(collector, (struct recipe){xstrdup(name), xstrdup(name), true}, path);
}

/*
 * Returns its path, for the caller to free; NULL if the collector has none. It takes its name from
 * the first line that finds anything: `*_iops` gives iops, and `SUM.bitrate` bitrate.
 */
static char *add_throughput(struct host_collector *collector)
{
	const struct fact *fact;
	char *path = NULL;

	for (size_t i = 0; (fact = facts_at(collector->preset, FACT_GOAL, i)); i++) {
		AUTO_FREE char *first = xstrndup(fact->columns, strcspn(fact->columns, "|"));
		const char *name = strrchr(first, '.') ? strrchr(first, '.') + 1 : first;

		follow(collector,
		       (struct recipe){xstrdup(name + (*name == '*' ? strspn(name, "*_") : 0)),
				       xstrdup(fact->columns), false},
		       &path);
	}
	if (!facts_at(collector->preset, FACT_GOAL, 0) && collector_is_captured(collector))
		guess(collector, &path);
	return path;
}

/*
 * Whether its preset or its unit says which way is better. A monitoring tool's columns are costs
 * unless its preset says otherwise, but what a benchmark or an unknown command prints may be
 * anything.
 */
static bool has_direction(const struct host_collector *collector, const char *instance,
			  const char *name, const char *unit_text)
{
	const struct preset *preset = collector->preset;
	bool is_captured = collector_is_captured(collector);
	struct unit unit = unit_parse(unit_text);

	if (facts_find(preset, FACT_LOWER, instance, name) ||
	    facts_find(preset, FACT_HIGHER, instance, name) ||
	    facts_find(preset, FACT_GOAL, instance, name))
		return true;
	if (!is_captured &&
	    (facts_find(preset, FACT_ABOUT, instance, name) ||
	     facts_find(preset, FACT_SUBJECT, instance, name) || facts_at(preset, FACT_MEASURE, 0)))
		return true;
	if (is_captured && strstr(unit_text, "/s"))
		return false;
	return unit.dimension == DIMENSION_TIME || unit.dimension == DIMENSION_POWER ||
	       unit.dimension == DIMENSION_ENERGY ||
	       (unit.dimension == DIMENSION_BYTES && !*unit.per && !is_captured);
}

/* What no tool printed is a cost, a measure or an energy, of which less is better. */
static void find_direction(const struct host *host, struct goal *goal)
{
	const struct result *result = host_find_result(host, goal->column);
	const struct column *column = host_find_column(host, goal->column);

	ARRAY_EACH (collector, host->collectors) {
		ARRAY_EACH (each, (*collector)->results) {
			if (each != result)
				continue;
			goal->is_max = each->more_is_better;
			goal->lacks_direction =
				!has_direction(*collector, each->instance, each->name, each->unit);
		}
	}
	if (!result && column && column->role <= COLUMN_PROCESS) {
		goal->is_max = column->more_is_better;
		goal->lacks_direction = !has_direction(column->collector, column->instance ?: "",
						       column->name, column->unit);
	}
}

static void add_goal(struct dataset *dataset, const char *text, const struct strings *throughputs)
{
	const char *column = dataset_goal_column(text);
	struct goal *goal =
		ARRAY_ADD(dataset->goals,
			  {dataset_keep(dataset, xstrdup(column)), text_starts_with(text, "max:"),
			   .is_named = dataset->options->goals.count > 0});

	if (column != text)
		return;
	ARRAY_EACH (host, dataset->hosts)
		find_direction(*host, goal);
	goal->lacks_direction &= strings_find(throughputs, column) < 0;
}

void goal_choose(struct dataset *dataset)
{
	const struct strings *named = &dataset->options->goals;
	AUTO_STRINGS struct strings throughputs = {0};
	const char *usual = NULL;

	ARRAY_EACH (host, dataset->hosts) {
		ARRAY_EACH (collector, (*host)->collectors) {
			char *path = (*collector)->is_chosen ? add_throughput(*collector) : NULL;

			if (!path)
				continue;
			strings_adopt(&throughputs, path);
			/* Beside a workload, a benchmark that was not captured is only its load. */
			if (collector_is_captured(*collector) || !host_has_workload(*host))
				usual = usual ?: path;
		}
	}
	if (throughputs.count > 0)
		dataset->throughput = KEPT_TEXT(dataset, "%s", usual ?: throughputs.items[0]);
	for (size_t i = 0; i < named->count; i++)
		add_goal(dataset, named->items[i], &throughputs);
	if (named->count == 0)
		add_goal(dataset, usual ?: "wall_s", &throughputs);
	dataset->goal = dataset->goals.at[0];
}

const struct goal *dataset_find_goal(const struct dataset *dataset, const char *column)
{
	ARRAY_EACH (goal, dataset->goals)
		if (strcmp(goal->column, column) == 0)
			return goal;
	return NULL;
}
