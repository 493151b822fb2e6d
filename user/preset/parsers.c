/* Presets that start nothing, and only say how a collector's output is read. */
#include "parse/influx.h"
#include "parse/prometheus.h"
#include "preset/preset.h"

const struct preset preset_prometheus = {
	.name = "prometheus",
	.program = "",
	.summary = "Prometheus's text format, and OpenMetrics",
	.format = &format_prometheus,
};

const struct preset preset_influx = {
	.name = "influx",
	.program = "",
	.summary = "InfluxDB's line protocol",
	.format = &format_influx,
};
