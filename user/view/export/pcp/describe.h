/* A metric's descriptor, which the archive and the agent must agree on. */
#pragma once

#include <pcp/pmapi.h>

#include "view/export/metrics.h"

static inline pmDesc describe_metric(const struct metric *metric, unsigned domain)
{
	pmDesc description = {
		.pmid = pmID_build(domain, metric->number >> 10, metric->number & 1023),
		.type = metric->type == METRIC_TEXT      ? PM_TYPE_STRING
			: metric->type == METRIC_INTEGER ? PM_TYPE_64
							 : PM_TYPE_DOUBLE,
		.indom = metric->instances ? pmInDom_build(domain, metric->instances->serial)
					   : PM_INDOM_NULL,
		/* Only totals are counters, or PCP's tools would turn a rate into a rate again. */
		.sem = metric->type == METRIC_COUNTER ? PM_SEM_COUNTER : PM_SEM_INSTANT,
	};
	char *why = NULL;
	double factor;

	if (pmParseUnitsStr(metric->units, &description.units, &factor, &why) < 0)
		free(why);
	return description;
}
