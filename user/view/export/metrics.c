#include "view/export/metrics.h"

#include <math.h>
#include <string.h>
#include <zlib.h>

#include "base/clock.h"
#include "base/memory.h"
#include "base/number.h"
#include "view/export/names.h"

/* Of a PMID's cluster and item together, and of an instance domain's serial number. */
#define NUMBERS (1u << 22)

enum own {
	OWN_BARRIER,
	OWN_SKEW,
	OWN_LOCKED,
	OWN_PHASE,
	OWN_MARKS,
	OWN_ERROR, /* this and the next have an instance for each collector */
	OWN_MISSING,
};

static const struct metric owns[] = {
	[OWN_BARRIER] = {.name = "barrier",
			 .units = "",
			 "the number of the row's barrier",
			 METRIC_INTEGER},
	[OWN_SKEW] = {.name = "skew",
		      .units = "microsec",
		      "the largest minus the smallest error of the row"},
	[OWN_LOCKED] = {.name = "locked",
			.units = "",
			"1 while the collectors are locked",
			METRIC_INTEGER},
	[OWN_PHASE] = {.name = "phase",
		       .units = "",
		       "the spans that cover most of the row",
		       METRIC_TEXT},
	[OWN_MARKS] = {.name = "marks",
		       .units = "",
		       "the instants and short spans in the row",
		       METRIC_TEXT},
	[OWN_ERROR] = {.name = "error",
		       .units = "microsec",
		       "the sample's instant minus its barrier"},
	[OWN_MISSING] = {.name = "missing",
			 .units = "",
			 "1 if it was due and gave no values",
			 METRIC_INTEGER},
};

#define APPEND(array, count, item) \
	((array) = xreallocarray(array, (count) + 1, sizeof(*(array))), (array)[(count)++] = (item))

/* -1 if the key is new. */
static json_int_t look_up(json_t *map, const char *key)
{
	json_t *found = json_object_get(map, key);

	return found ? json_integer_value(found) : -1;
}

static void note(json_t *map, const char *key, size_t index)
{
	json_object_set_new_nocheck(map, key, json_integer((json_int_t)index));
}

/* Frees `wanted`, and returns it or else the first of wanted_2, wanted_3... that is not taken. */
static char *claim_name(json_t *taken, char *wanted)
{
	char *name = xstrdup(wanted);

	for (int number = 2; json_object_get(taken, name); number++) {
		free(name);
		name = xasprintf("%s_%d", wanted, number);
	}
	note(taken, name, 0);
	free(wanted);
	return name;
}

static unsigned claim_number(struct metrics *metrics, const char *name)
{
	unsigned number = (unsigned)crc32(0, (const Bytef *)name, (unsigned)strlen(name)) % NUMBERS;
	char key[16];

	for (;; number = (number + 1) % NUMBERS) {
		snprintf(key, sizeof(key), "#%u", number);
		if (number >= METRICS_FIRST_NUMBER && !json_object_get(metrics->known, key))
			break;
	}
	note(metrics->known, key, 0);
	return number;
}

static struct metric_family *find_family(struct metrics *metrics, const char *collector)
{
	AUTO_FREE char *key = xasprintf("family\n%s", collector), *name = NULL;
	struct metric_family *family;

	if (look_up(metrics->known, key) >= 0)
		return metrics->families[look_up(metrics->known, key)];
	name = export_metric_name(*collector ? collector : "run");
	family = xcalloc(1, sizeof(*family));
	family->name = claim_name(metrics->known, xasprintf("lockstep.%s", name));
	family->homes = json_object();
	note(metrics->known, key, metrics->family_count);
	return APPEND(metrics->families, metrics->family_count, family);
}

/* Takes over the texts. */
static struct metric *add_metric(struct metrics *metrics, struct metric_family *family,
				 const char *column, char *units, char *help)
{
	AUTO_FREE char *leaf = export_metric_name(column);
	struct metric *metric = xcalloc(1, sizeof(*metric));

	metric->index = metrics->count;
	metric->family = family;
	metric->name = claim_name(metrics->known, xasprintf("%s.%s", family->name, leaf));
	metric->number = claim_number(metrics, metric->name);
	metric->units = units;
	metric->help = help;
	return APPEND(metrics->all, metrics->count, metric);
}

/* The columns of one of a tool's tables share a set: sar has one for CPUs and one for disks. */
static void choose_set(struct metrics *metrics, struct metric *metric, const char *instance)
{
	json_int_t home = look_up(metric->family->homes, instance);

	if (home >= 0) {
		metric->instances = metrics->sets[home];
		return;
	}
	metric->instances = xcalloc(1, sizeof(*metric->instances));
	*metric->instances = (struct metric_instances){
		.serial = metric->number, .ids = json_object(), .taken = json_object()};
	note(metric->family->homes, instance, metrics->set_count);
	APPEND(metrics->sets, metrics->set_count, metric->instances);
}

/* -1 past the limit. */
static json_int_t find_instance(struct metrics *metrics, struct metric_instances *set,
				const char *name)
{
	if (look_up(set->ids, name) < 0 && metrics->instance_count < METRICS_INSTANCES_MAX) {
		note(set->ids, name, set->names.count);
		strings_adopt(&set->names, claim_name(set->taken, export_instance_name(name)));
		metrics->instance_count++;
	}
	return look_up(set->ids, name);
}

struct metrics *metrics_new(void)
{
	struct metrics *metrics = xcalloc(1, sizeof(*metrics));

	metrics->known = json_object();
	note(metrics->known, "lockstep.events", 0);
	note(metrics->known, "lockstep.agent", 0);
	for (size_t i = 0; i < COUNT_OF(owns); i++) {
		struct metric *metric = add_metric(metrics, find_family(metrics, ""), owns[i].name,
						   xstrdup(owns[i].units), xstrdup(owns[i].help));

		metric->type = owns[i].type;
		if (i >= OWN_ERROR)
			choose_set(metrics, metric, "");
	}
	return metrics;
}

void metrics_free(struct metrics *metrics)
{
	for (size_t i = 0; i < metrics->count; i++) {
		free(metrics->all[i]->name);
		free(metrics->all[i]->units);
		free(metrics->all[i]->help);
		free(metrics->all[i]);
	}
	for (size_t i = 0; i < metrics->set_count; i++) {
		strings_free(&metrics->sets[i]->names);
		json_decref(metrics->sets[i]->ids);
		json_decref(metrics->sets[i]->taken);
		free(metrics->sets[i]);
	}
	for (size_t i = 0; i < metrics->family_count; i++) {
		free(metrics->families[i]->name);
		json_decref(metrics->families[i]->homes);
		free(metrics->families[i]);
	}
	json_decref(metrics->known);
	free(metrics->all);
	free(metrics->sets);
	free(metrics->families);
	free(metrics);
}

/* NULL past the limit. */
static struct metric *find_metric(struct metrics *metrics, const struct table_column *column)
{
	static const char *const kinds[] = {[KIND_GAUGE] = "the level at the barrier",
					    [KIND_RATE] = "the mean over the window that ends here",
					    [KIND_COUNT] = "the count in the window that ends here",
					    [KIND_TOTAL] = "a running total"};
	const char *collector = column->collector->name;
	AUTO_FREE char *key = xasprintf("column\n%s\n%s\n%s\n%d %d", collector, column->name,
					column->unit, column->kind, *column->instance != '\0');
	struct metric *metric;

	if (look_up(metrics->known, key) >= 0)
		return metrics->all[look_up(metrics->known, key)];
	if (metrics->count == METRICS_MAX)
		return NULL;
	note(metrics->known, key, metrics->count);
	metric = add_metric(
		metrics, find_family(metrics, collector), column->name,
		!*column->unit && column->kind >= KIND_COUNT ? xstrdup("count")
							     : export_units(column->unit),
		xasprintf("%s.%s%s%s: %s", collector, column->name, *column->unit ? " in " : "",
			  column->unit, kinds[column->kind]));
	metric->type = column->kind == KIND_TOTAL ? METRIC_COUNTER : METRIC_LEVEL;
	if (*column->instance)
		choose_set(metrics, metric, column->instance);
	return metric;
}

void metrics_add_column(struct metrics *metrics, struct table_column *column)
{
	struct metric *metric = find_metric(metrics, column);
	json_int_t instance = metric && metric->instances
				      ? find_instance(metrics, metric->instances, column->instance)
				      : 0;

	if (!metric || instance < 0)
		metrics->left_out++;
	else
		column->user = (void *)(1 + metric->index + METRICS_MAX * (uintptr_t)instance);
}

void metrics_read_row(struct metrics *metrics, const struct table_row *row,
		      void (*put)(void *context, const struct metric_value *value), void *context)
{
#define PUT(index, ...) put(context, &(struct metric_value){metrics->all[index], __VA_ARGS__})
	metrics->families[0]->samples++;
	PUT(OWN_BARRIER, .integer = row->barrier);
	PUT(OWN_LOCKED, .integer = row->locked);
	PUT(OWN_PHASE, .text = row->phase);
	PUT(OWN_MARKS, .text = row->marks);
	if (row->skew_ns != NO_DURATION)
		PUT(OWN_SKEW, .number = (double)row->skew_ns / US);
	for (size_t i = 0; i < row->sample_count; i++) {
		const struct table_sample *sample = &row->samples[i];
		const char *name = *sample->collector->name ? sample->collector->name : "_";
		json_int_t id = find_instance(metrics, metrics->all[OWN_ERROR]->instances, name);

		find_family(metrics, name)->samples++;
		if (id >= 0)
			PUT(OWN_MISSING, (size_t)id, .integer = sample->outcome != TABLE_SAMPLED);
		if (id >= 0 && sample->outcome != TABLE_MISSED)
			PUT(OWN_ERROR, (size_t)id, .number = (double)sample->error_ns / US);
	}
	for (const struct table_cell *cell = row->cells; cell < row->cells + row->cell_count;
	     cell++) {
		uintptr_t place = (uintptr_t)cell->column->user - 1;

		if (cell->column->user && isfinite(cell->value))
			PUT(place % METRICS_MAX, place / METRICS_MAX, .number = cell->value);
	}
#undef PUT
}
