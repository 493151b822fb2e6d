/* A host's columns as the page reads them: each one's values, and its statistics in each phase. */
#pragma once

#include "analysis/statistics/sensors.h"
#include "view/report/shown.h"

/*
 * Writes the host's, of those that are shown. The other trials of the case count in the statistics,
 * and give a band around each: lined up at their starts, and at each of the first `anchors` phases.
 * Returns the ids of the blocks that describe them, as a new reference.
 */
json_t *columns_write(const struct dataset *dataset, const struct counted_case *of,
		      const struct host *host, const struct shown *shown, size_t anchors,
		      FILE *out);
/* A new reference: {name, stats}. The workload's time is under "work". */
json_t *sensor_sum_json(const struct dataset *dataset, const struct sensor_sum *sum);
