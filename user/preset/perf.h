/* What the parts of the parser for perf stat -I share. */
#pragma once

#include "parse/format.h"

#define PERF_TEXT_MAX 120

extern const struct format format_perf;

/* One line, whatever its form. What it lacks is "". */
struct perf_line {
	char time[PERF_TEXT_MAX];
	char instance[PERF_TEXT_MAX];
	char value[PERF_TEXT_MAX];
	char unit[PERF_TEXT_MAX];
	char event[PERF_TEXT_MAX];
	char cgroup[PERF_TEXT_MAX];
	char running[PERF_TEXT_MAX]; /* the percentage of the window in which it was counted */
	char metric[PERF_TEXT_MAX];
	char metric_unit[PERF_TEXT_MAX];
	bool metric_is_cut; /* under -x, perf ends it at a decimal comma */
	/* It begins a group of metrics with no event. perf names a group only if it changes. */
	bool begins_group;
	char group[PERF_TEXT_MAX];
};

struct perf {
	char time[PERF_TEXT_MAX]; /* of the last line */
	int64_t time_ns;
	int64_t window_ns;
	int64_t samples;     /* of this run */
	struct stamp origin; /* when it began */
	bool in_summary;
	bool has_decimal_comma;
	/* The last of each, for a metric on a line of its own. */
	char event[PERF_TEXT_MAX];
	char group[PERF_TEXT_MAX];
	bool in_group;
	bool has_running; /* some event has been counted for only a part of a window */

	/* Under --metric-only. */
	struct strings metrics; /* as its header names them */
	size_t lead_columns;    /* between the time and those */
	bool is_metric_only;
};

/* perf_line.c. Each returns whether the line fits its form. */
bool perf_read_plain(const struct words *words, struct perf_line *out);
bool perf_read_cells(struct perf *perf, const struct words *cells, char separator,
		     struct perf_line *out);
bool perf_read_json(const char *line, struct perf_line *out);
/* Whether a key of its JSON is one that every line may have, and so names no metric. */
bool perf_is_common_key(const char *key);

/* perf_stat.c */
bool perf_read_time(struct parser *parser, const char *text);
/* For a metric that has no event. `pmu` names a kind of core, or is "". */
bool perf_put_named_metric(struct parser *parser, const char *instance, const char *pmu,
			   const char *title, const char *word);

/* perf_metric_only.c. The first returns whether the line is such a header. */
bool perf_read_metric_header(struct parser *parser, const char *line);
/* The line has been split into words, or into cells. */
bool perf_read_metric_row(struct parser *parser, char separator);
bool perf_read_metric_json(struct parser *parser, const char *line, const struct perf_line *common);
