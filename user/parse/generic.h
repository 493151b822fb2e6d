/* What the parts of the generic parser share. */
#pragma once

#include "parse/bpf_output.h"
#include "parse/format.h"
#include "parse/prometheus.h"

struct generic {
	char delimiter; /* of the header; 0 for spaces */
	bool header_is_used;
	size_t label;         /* the column that names its rows; past the last if none does */
	struct buffer former; /* the header to go back to, if this one turns out to be a message */
	char former_delimiter;
	struct buffer json; /* a document that has not ended yet */
	int depth;
	bool is_prometheus, is_influx; /* as a line has shown */
	struct prometheus prometheus;
	struct bpf_output bpf;
};

/* The generic parser, for output that is only JSON. */
extern const struct format format_json;

/* Whether a column or a key says what a row is about, such as cpu or device. */
bool generic_is_label(const char *name);
/* Puts a number that may have a unit after it. */
bool generic_put(struct parser *parser, const char *instance, const char *name, const char *word);
/* A line of a JSON document, which may take several. */
bool generic_json_line(struct parser *parser, const char *line);
