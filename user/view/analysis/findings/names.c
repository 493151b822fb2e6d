#include "view/analysis/findings/names.h"

#include <fnmatch.h>

#include "base/text.h"
#include "view/analysis/quantity.h"
#include "view/analysis/stats.h"

/* A name of an expression, or a column that one of its globs matches. */
struct binding {
	const char *name;
	double *rows; /* or NULL */
	bool is_lent;
	double constant;
};

struct bindings {
	ARRAY(struct binding) plain, matched;
	size_t row;
};

static char *with_instance(const struct names *names, const char *name)
{
	const char *each = names->instance ? strstr(name, "." EACH ".") : NULL;

	return each ? xasprintf("%.*s.%s%s", (int)(each - name), name, names->instance,
				each + strlen("." EACH))
		    : xstrdup(name);
}

/* What follows the collector's name, or its preset's, from the dot on. NULL if neither leads. */
static const char *after_collector(const struct names *names,
				   const struct analysis_collector *collector, const char *name,
				   bool by_preset)
{
	const char *lead = by_preset ? collector->preset : collector->name;

	if (!lead || (names->collector && collector != names->collector))
		return NULL;
	return text_starts_with(name, lead) && name[strlen(lead)] == '.' ? name + strlen(lead)
									 : NULL;
}

static const char *own_part(const struct series *series)
{
	return series->role == SERIES_PROGRAM || series->values.count == 0
		       ? ""
		       : series->path + strlen(series->collector->name);
}

static const struct series *find_column(const struct names *names, const char *name, bool by_preset)
{
	for (int i = -1; i < COLLECTORS_MAX; i++) {
		const struct analysis_collector *collector =
			i < 0 ? names->preferred : names->run->collectors[i];
		const char *rest =
			collector ? after_collector(names, collector, name, by_preset) : NULL;

		for (size_t j = 0; rest && j < collector->series.count; j++)
			if (strcmp(own_part(collector->series.at[j]), rest) == 0)
				return collector->series.at[j];
	}
	return NULL;
}

const struct series *names_series(const struct names *names, const char *name)
{
	AUTO_FREE char *whole = with_instance(names, name);

	if (strcmp(name, "goal") == 0)
		return names->goal.column ? run_find_series(names->run, names->goal.column) : NULL;
	ARRAY_EACH (each, names->run->own->series)
		if (strcmp((*each)->path, name) == 0)
			return *each;
	return find_column(names, whole, names->preferred != NULL)
		       ?: find_column(names, whole, !names->preferred);
}

static double setup_number(const struct analysis_run *run, const char *name)
{
	const char *text = run_info_setup(&run->info, name);
	char *end;
	double number = strtod(text ?: "", &end);

	return text && *text && !*end ? number : NAN;
}

double names_constant(const struct names *names, const char *name)
{
	AUTO_FREE char *whole = with_instance(names, name);
	const struct analysis_run *run = names->run;
	double cpus = member_number(run->summary, "cpus"), hosts = 0;

	SIDE_EACH (each, names->analysis, run->side)
		hosts++;
	if (text_starts_with(whole, "setup."))
		return setup_number(run, whole + strlen("setup."));
	if (strcmp(name, "cpus") == 0)
		return cpus;
	if (strcmp(name, "cpus_allowed") == 0)
		return fmin(cpus, setup_number(run, "cpu.allowed"));
	if (strcmp(name, "period_s") == 0)
		return seconds_of(run->period_ns);
	if (strcmp(name, "goal_sign") == 0)
		return names->goal.is_max ? 1 : -1;
	return strcmp(name, "hosts") == 0 ? hosts : NAN;
}

static const struct truth *find_truth(const struct names *names, const char *name)
{
	ARRAY_EACH (truth, names->truths)
		if (strcmp(truth->id, name) == 0)
			return truth;
	return NULL;
}

bool names_glob_matches(const struct expr_use *use, const struct series *series)
{
	return series->role != SERIES_PROGRAM && series->values.count > 0 &&
	       fnmatch(use->name, series->path, 0) == 0;
}

bool names_know(const struct names *names, const struct expr_use *use)
{
	for (size_t i = 0; use->is_glob && i < names->run->series.count; i++)
		if (names_glob_matches(use, names->run->series.at[i]))
			return true;
	return names_series(names, use->name) || find_truth(names, use->name) ||
	       !isnan(names_constant(names, use->name));
}

void names_list_instances(const struct names *names, const char *name, struct strings *instances)
{
	const struct analysis_collector *collector = names->collector;
	const char *rest = after_collector(names, collector, name, false)
				   ?: after_collector(names, collector, name, true);
	const char *column =
		rest && text_starts_with(rest, "." EACH ".") ? rest + strlen("." EACH) : NULL;

	for (size_t i = 0; column && i < collector->series.count; i++) {
		const char *part = own_part(collector->series.at[i]);
		const char *end = *part ? strchr(part + 1, '.') : NULL;

		if (end && *collector->series.at[i]->instance && strcmp(end, column) == 0) {
			AUTO_FREE char *instance = xstrndup(part + 1, (size_t)(end - part - 1));

			if (strings_find(instances, instance) < 0)
				strings_add(instances, instance);
		}
	}
}

/* Sectors and pages are left for the rule to convert. A size with no unit is not guessed at. */
static double bytes_factor(const struct series *series)
{
	double bytes = unit_in_bytes(series->unit);

	if (!*series->unit && series->kind != KIND_COUNT)
		return NAN;
	if (bytes > 0)
		return bytes;
	return strstr(series->unit, "0 B") ? strtod(series->unit, NULL) : 1;
}

static double *rows_of(const struct names *names, const struct series *series)
{
	double *rows = series_by_row(names->run, series);
	double factor = names->in_bytes ? bytes_factor(series) : 1;

	for (size_t i = 0; factor != 1 && i < names->run->rows.count; i++)
		rows[i] *= factor;
	return rows;
}

static void bind(const struct names *names, const struct expr_use *use, struct bindings *bindings)
{
	const struct truth *truth = find_truth(names, use->name);
	const struct series *series = use->is_glob ? NULL : names_series(names, use->name);
	struct binding binding = {use->name, truth ? truth->rows : NULL, truth != NULL,
				  names_constant(names, use->name)};

	/* A name that is used twice is read once. */
	ARRAY_EACH (earlier, bindings->plain)
		if (strcmp(earlier->name, use->name) == 0)
			binding =
				(struct binding){use->name, earlier->rows, true, earlier->constant};
	if (series && !binding.is_lent)
		binding.rows = rows_of(names, series);
	ARRAY_ADD(bindings->plain, binding);
}

static void bind_globs(const struct names *names, const struct expr *expr,
		       struct bindings *bindings)
{
	ARRAY_EACH (each, names->run->series) {
		const struct expr_use *use;

		for (size_t i = 0; (use = expr_use(expr, i)) &&
				   !(use->is_glob && names_glob_matches(use, *each));)
			i++;
		if (use)
			ARRAY_ADD(bindings->matched,
				  {(*each)->path, .rows = rows_of(names, *each)});
	}
}

static struct value get(void *context, const char *name)
{
	const struct bindings *bindings = context;

	/* The evaluator passes the very text of the use. */
	ARRAY_EACH (binding, bindings->plain)
		if (binding->name == name)
			return value_real(binding->rows ? binding->rows[bindings->row]
							: binding->constant);
	return (struct value){0};
}

static const char *list(void *context, size_t index, struct value *value)
{
	const struct bindings *bindings = context;

	if (index >= bindings->matched.count)
		return NULL;
	*value = value_real(bindings->matched.at[index].rows[bindings->row]);
	return bindings->matched.at[index].name;
}

double *names_evaluate(const struct names *names, const struct expr *expr)
{
	double *rows = xreallocarray(NULL, names->run->rows.count, sizeof(*rows));
	struct bindings bindings = {0};
	struct expr_scope scope = {get, list, &bindings};

	for (size_t i = 0; expr_use(expr, i); i++)
		bind(names, expr_use(expr, i), &bindings);
	bind_globs(names, expr, &bindings);
	for (; bindings.row < names->run->rows.count; bindings.row++)
		rows[bindings.row] = value_number(expr_evaluate(expr, &scope));
	ARRAY_EACH (binding, bindings.plain)
		if (!binding->is_lent)
			free(binding->rows);
	ARRAY_EACH (binding, bindings.matched)
		free(binding->rows);
	free(bindings.plain.at);
	free(bindings.matched.at);
	return rows;
}
