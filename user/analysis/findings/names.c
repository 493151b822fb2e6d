#include "analysis/findings/names.h"

#include <fnmatch.h>

#include "base/parallel.h"
#include "base/text.h"
#include "dataset/devices.h"
#include "dataset/series.h"
#include "read/table/columns.h"

/* The rows that one thread takes at a time. */
#define SHARE_ROWS 8192

/* A name of an expression, or a column that one of its globs matches. */
struct binding {
	const char *name;
	double *rows; /* or NULL */
	bool is_lent;
	const bool *truths; /* or NULL */
	double constant;
};

struct bindings {
	const struct expr *expr;
	ARRAY(struct binding) plain, matched;
	double *values;
	size_t rows, row;
	bool has_edges, lacks_edges; /* one of its columns was read at the edges; one was not */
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
				   const struct host_collector *collector, const char *name,
				   bool by_preset)
{
	const char *lead = !by_preset          ? collector->name
			   : collector->preset ? collector->preset->name
					       : NULL;

	if (!lead || (names->collector && collector != names->collector))
		return NULL;
	return text_starts_with(name, lead) && name[strlen(lead)] == '.' ? name + strlen(lead)
									 : NULL;
}

static const struct column *find_in(const struct names *names,
				    const struct host_collector *collector, const char *name,
				    bool by_preset)
{
	const char *rest = collector ? after_collector(names, collector, name, by_preset) : NULL;
	AUTO_FREE char *path = rest ? xasprintf("%s%s", collector->name, rest) : NULL;

	return path ? host_find_column(names->host, path) : NULL;
}

static const struct column *find_column(const struct names *names, const char *name, bool by_preset)
{
	const struct column *column = find_in(names, names->preferred, name, by_preset);

	ARRAY_EACH (collector, names->host->collectors)
		column = column ?: find_in(names, *collector, name, by_preset);
	return column;
}

const struct column *names_column(const struct names *names, const char *name)
{
	AUTO_FREE char *whole = with_instance(names, name);

	if (strcmp(name, "goal") == 0)
		return host_find_column(names->host, names->dataset->goal.column);
	if (!strchr(name, '.') ||
	    (text_starts_with(name, TASKS_PREFIX) && host_find_column(names->host, name)))
		return host_find_column(names->host, name);
	return find_column(names, whole, names->preferred != NULL)
		       ?: find_column(names, whole, !names->preferred);
}

static double setup_number(const struct host *host, const char *name)
{
	const char *text = host_setup(host, name);
	char *end;
	double number = strtod(text ?: "", &end);

	return text && *text && !*end ? number : NAN;
}

double names_constant(const struct names *names, const char *name)
{
	AUTO_FREE char *whole = with_instance(names, name);
	const struct host *host = names->host;

	if (text_starts_with(whole, "setup."))
		return setup_number(host, whole + strlen("setup."));
	if (strcmp(name, "cpus") == 0)
		return host->cpus;
	if (strcmp(name, "cpus_allowed") == 0)
		return fmin(host->cpus, setup_number(host, "cpu.allowed"));
	if (strcmp(name, "page_bytes") == 0)
		return host_page_bytes(host);
	if (strcmp(name, "period_s") == 0)
		return seconds_of(host->period_ns);
	if (strcmp(name, "goal_sign") == 0)
		return names->dataset->goal.is_max ? 1 : -1;
	return strcmp(name, "hosts") == 0 ? (double)host->trial->hosts.count : NAN;
}

static const bool *find_truths(const struct names *names, const char *name)
{
	ARRAY_EACH (truth, names->truths)
		if (strcmp(truth->id, name) == 0)
			return truth->rows;
	return NULL;
}

bool names_glob_matches(const struct expr_use *use, const struct column *column)
{
	return use->is_glob && column->role != COLUMN_PROGRAM && column->has_values &&
	       fnmatch(use->name, column->path, 0) == 0;
}

bool names_know(const struct names *names, const struct expr_use *use)
{
	ARRAY_EACH (column, names->host->columns)
		if (names_glob_matches(use, *column))
			return true;
	ARRAY_EACH (truth, names->truths)
		if (strcmp(truth->id, use->name) == 0)
			return true;
	return names_column(names, use->name) || !isnan(names_constant(names, use->name));
}

static void add_instance(const char *path, const char *wanted, struct strings *instances)
{
	const char *end = strchr(path, '.');
	AUTO_FREE char *instance =
		end && strcmp(end, wanted) == 0 ? xstrndup(path, (size_t)(end - path)) : NULL;

	if (instance && strings_find(instances, instance) < 0)
		strings_add(instances, instance);
}

void names_list_instances(const struct names *names, const char *name, struct strings *instances)
{
	const struct host_collector *collector = names->collector;
	const char *rest = after_collector(names, collector, name, false)
				   ?: after_collector(names, collector, name, true);

	if (!rest || !text_starts_with(rest, "." EACH "."))
		return;
	ARRAY_EACH (each, collector->columns) {
		const struct column *column = *each;

		if (!*column->instance || column->role == COLUMN_PROGRAM ||
		    host_find_column(names->host, column->path) != column)
			continue;
		add_instance(column->path + strlen(collector->name) + 1, rest + strlen("." EACH),
			     instances);
		if (column->usual_path)
			add_instance(column->usual_path + strlen(collector->name) + 1,
				     rest + strlen("." EACH), instances);
	}
}

/* Sectors, and in a user's rule pages, are left for the rule to convert. A size with no unit is not
 * guessed at. */
static double *rows_of(const struct names *names, const struct column *column,
		       struct bindings *bindings)
{
	double *rows = (names->step_ns ? column_by_row_and_part : column_by_row)(column),
	       factor = 1;

	if (names->step_ns)
		*names->step_ns = max64(*names->step_ns, column->step_ns);
	bindings->has_edges |= column->edges != NULL;
	bindings->lacks_edges |= !column->edges && column->kind != KIND_GAUGE;
	if (names->in_bytes && unit_in_bytes(column->unit) > 0)
		factor = unit_in_bytes(column->unit);
	if (names->in_bytes && !*column->unit && column->kind != KIND_COUNT &&
	    column->kind != KIND_TOTAL)
		factor = NAN;
	if (names->in_bytes && names->converts_pages && text_starts_with(column->unit, "pages"))
		factor = host_page_bytes(names->host);
	for (size_t i = 0; factor != 1 && i < bindings->rows; i++)
		rows[i] *= factor;
	return rows;
}

static void bind(const struct names *names, const struct expr_use *use, struct bindings *bindings)
{
	struct binding binding = {use->name, .truths = find_truths(names, use->name),
				  names_constant(names, use->name)};
	const struct column *column =
		use->is_glob || binding.truths ? NULL : names_column(names, use->name);

	/* A name that is used twice is read once. */
	ARRAY_EACH (earlier, bindings->plain)
		if (strcmp(earlier->name, use->name) == 0)
			binding.rows = earlier->rows;
	binding.is_lent = binding.rows;
	if (column && !binding.is_lent)
		binding.rows = rows_of(names, column, bindings);
	ARRAY_ADD(bindings->plain, binding);
}

static void bind_globs(const struct names *names, struct bindings *bindings)
{
	ARRAY_EACH (each, names->host->columns) {
		const struct expr_use *use;

		for (size_t i = 0;
		     (use = expr_use(bindings->expr, i)) && !names_glob_matches(use, *each);)
			i++;
		if (use)
			ARRAY_ADD(bindings->matched,
				  {(*each)->path, .rows = rows_of(names, *each, bindings)});
	}
}

static struct value get(void *context, const char *name)
{
	const struct bindings *bindings = context;

	/* The evaluator passes the very text of the use. */
	ARRAY_EACH (binding, bindings->plain)
		if (binding->name == name)
			return value_real(binding->rows     ? binding->rows[bindings->row]
					  : binding->truths ? binding->truths[bindings->row]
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

static void evaluate_share(void *context, size_t index)
{
	struct bindings own = *(const struct bindings *)context;
	struct expr_scope scope = {get, list, &own};

	for (own.row = index * SHARE_ROWS; own.row < own.rows && own.row / SHARE_ROWS == index;
	     own.row++)
		own.values[own.row] = value_number(expr_evaluate(own.expr, &scope));
}

size_t names_count(const struct names *names)
{
	return names->host->rows + (names->step_ns ? names->host->parts.count : 0);
}

double *names_evaluate(const struct names *names, const struct expr *expr)
{
	struct bindings bindings = {expr, .rows = names_count(names)};

	for (size_t i = 0; expr_use(expr, i); i++)
		bind(names, expr_use(expr, i), &bindings);
	bind_globs(names, &bindings);
	bindings.values = xreallocarray(NULL, bindings.rows, sizeof(double));
	parallel_for((bindings.rows + SHARE_ROWS - 1) / SHARE_ROWS, evaluate_share, &bindings);
	for (size_t i = names->host->rows;
	     i < bindings.rows && (bindings.lacks_edges || !bindings.has_edges); i++)
		bindings.values[i] = NAN;
	ARRAY_EACH (binding, bindings.plain)
		if (!binding->is_lent)
			free(binding->rows);
	ARRAY_EACH (binding, bindings.matched)
		free(binding->rows);
	FREE_ALL(bindings.plain.at, bindings.matched.at);
	return bindings.values;
}
