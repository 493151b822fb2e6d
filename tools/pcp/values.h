/* The latest row, as PCP's metric table, instance domains and values. The caller holds the lock. */
#pragma once

#include <pcp/pmapi.h>

#include "view/export/metrics.h"

/* After pmapi.h. */
#include <pcp/pmda.h>

struct values {
	struct metrics *metrics;
	int64_t rows;
	int64_t expires_ns; /* past it, the run has stalled or ended, and there are no values */
};

void values_take_row(struct values *values, const struct table_row *row);
/* For pmdaFetch(). Text is lent. */
int values_fetch(const struct values *values, const struct metric *metric, unsigned instance,
		 pmAtomValue *atom);
/* One for each set, with the instances that have a value now. */
pmdaIndom *values_list_instances(const struct values *values, unsigned domain);
void values_free_instances(pmdaIndom *domains, int count);
