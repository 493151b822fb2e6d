#include "values.h"

#include "base/clock.h"
#include "base/memory.h"
#include "base/number.h"

#define PATIENCE_NS (5 * SECOND)

/* A value is current while its family has had no later sample. */
struct slot {
	int64_t samples;
	pmAtomValue atom;
};

/* A metric's `user`. */
struct latest {
	ARRAY(struct slot) slots;
};

static void put(void *context, const struct metric_value *value)
{
	struct metric *metric = value->metric;
	struct latest *latest = metric->user ?: (metric->user = xcalloc(1, sizeof(*latest)));
	struct slot *slot;

	(void)context;
	while (latest->slots.count <= value->instance)
		ARRAY_ADD(latest->slots, {.samples = -1});
	slot = &latest->slots.at[value->instance];
	slot->samples = metric->family->samples;
	if (metric->type == METRIC_TEXT) {
		free(slot->atom.cp);
		slot->atom.cp = xstrdup(value->text);
	} else if (metric->type == METRIC_INTEGER) {
		slot->atom.ll = value->integer;
	} else {
		slot->atom.d = value->number;
	}
}

void values_take_row(struct values *values, const struct table_row *row)
{
	int64_t now_ns = clock_now_ns(), every = 1;

	/* Values from an earlier run, or from before a stall, must not be served again. */
	for (size_t i = 0; now_ns > values->expires_ns && i < values->metrics->families.count; i++)
		values->metrics->families.at[i]->samples++;
	/* The next row may wait for a poll until that is due again. */
	for (size_t i = 0; i < row->sample_count; i++)
		every = max64(every, min64(row->samples[i].collector->every, 1000));
	metrics_read_row(values->metrics, row, put, NULL);
	values->rows++;
	values->expires_ns = max64(values->expires_ns,
				   now_ns + PATIENCE_NS +
					   min64(row->period_ns, 86400 * SECOND) * (2 * every + 1));
}

static const struct slot *find(const struct metric *metric, size_t instance)
{
	const struct latest *latest = metric->user;

	return latest && instance < latest->slots.count &&
			       latest->slots.at[instance].samples == metric->family->samples
		       ? &latest->slots.at[instance]
		       : NULL;
}

int values_fetch(const struct values *values, const struct metric *metric, unsigned instance,
		 pmAtomValue *atom)
{
	const struct slot *slot = find(metric, metric->instances ? instance : 0);

	if (!slot || clock_now_ns() > values->expires_ns)
		return PMDA_FETCH_NOVALUES;
	*atom = slot->atom;
	return PMDA_FETCH_STATIC;
}

static void list_set(const struct metrics *metrics, const struct metric_instances *set,
		     pmdaIndom *domain)
{
	AUTO_FREE bool *is_current = xcalloc(set->names.count + 1, sizeof(*is_current));

	for (size_t i = 0; i < metrics->all.count; i++)
		for (size_t id = 0; metrics->all.at[i]->instances == set && id < set->names.count;
		     id++)
			is_current[id] |= find(metrics->all.at[i], id) != NULL;
	domain->it_set = xcalloc(set->names.count + 1, sizeof(*domain->it_set));
	for (size_t id = 0; id < set->names.count; id++)
		if (is_current[id])
			domain->it_set[domain->it_numinst++] =
				(pmdaInstid){(int)id, set->names.items[id]};
}

pmdaIndom *values_list_instances(const struct values *values, unsigned domain)
{
	const struct metrics *metrics = values->metrics;
	pmdaIndom *domains = xcalloc(metrics->sets.count, sizeof(*domains));

	for (size_t i = 0; i < metrics->sets.count; i++) {
		domains[i].it_indom = pmInDom_build(domain, metrics->sets.at[i]->serial);
		list_set(metrics, metrics->sets.at[i], &domains[i]);
	}
	return domains;
}

void values_free_instances(pmdaIndom *domains, int count)
{
	for (int i = 0; i < count; i++)
		free(domains[i].it_set);
	free(domains);
}
