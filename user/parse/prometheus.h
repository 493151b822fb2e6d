/* Prometheus's text format, and OpenMetrics. A series' instance is its labels: cpu=0,mode=idle. */
#pragma once

#include "base/map.h"
#include "parse/format.h"

/* A zeroed struct is at the start of the output. */
struct prometheus {
	struct map types;    /* of the families in this scrape */
	struct buffer name;  /* of the last series */
	struct meaning last; /* of that name, if it has a unit, even an empty one */
	struct buffer next_name, labels;
};

extern const struct format format_prometheus;

/* Whether a line can hardly be in any other format. */
bool prometheus_is_sure(const char *line);
bool prometheus_line(struct parser *parser, struct prometheus *state, const char *line);
/* Forgets the scrape, and frees all. The state may be used again. */
void prometheus_reset(struct prometheus *state);
