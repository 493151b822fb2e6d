/* The output that iostat, mpstat, pidstat and sar have in common, as text and as JSON. */
#pragma once

#include "parse/format.h"

#define SYSSTAT_TABLES_MAX 64
#define SYSSTAT_DEPTH_MAX 8

struct sysstat_json {
	bool is_on;
	bool in_statistics;
	int depth; /* of braces, within the statistics */
	char instances[SYSSTAT_DEPTH_MAX][FIELD_NAME_MAX];
	struct buffer pairs; /* of the innermost object: names and values, each with a NUL */
};

struct sysstat {
	/* The tool's start() sets these. */
	bool is_timed;    /* each line starts with the time */
	bool since_boot;  /* its first report is */
	bool hides_zeros; /* it may leave out a device that is idle */

	bool after_banner;
	unsigned long tables[SYSSTAT_TABLES_MAX]; /* checksums of the headers in this record */
	size_t table_count;
	unsigned long table;
	int64_t tables_record;
	struct buffer roles; /* a letter for each word of the header */
	struct sysstat_json json;
};

extern const struct meaning sysstat_meanings[];

bool sysstat_line(struct parser *parser, const char *line);
void sysstat_skip(struct parser *parser);
void sysstat_stop(struct parser *parser);
/* The start() of a tool that reports since boot only when it is given no interval. */
void sysstat_start_timed(struct parser *parser);
bool sysstat_json_line(struct parser *parser, const char *line);
bool sysstat_put(struct parser *parser, const char *instance, const char *name, const char *word);

#define SYSSTAT_FORMAT(start_function, origin_table)                                   \
	{                                                                              \
		.state_size = sizeof(struct sysstat), .meanings = sysstat_meanings,    \
		.is_aligned = true, .start = (start_function), .line = sysstat_line,   \
		.skip = sysstat_skip, .stop = sysstat_stop, .origins = (origin_table), \
	}
