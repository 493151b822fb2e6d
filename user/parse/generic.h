/* What the parts of the generic parser share. */
#pragma once

#include "parse/format.h"

struct generic {
	char delimiter; /* of the header; 0 for spaces */
	bool header_is_used;
	size_t label;         /* the column that names its rows; past the last if none does */
	struct buffer former; /* the header to go back to, if this one turns out to be a message */
	char former_delimiter;
	struct buffer json; /* a document that has not ended yet */
	int depth;
};

/* Whether a column or a key says what a row is about, such as cpu or device. */
bool generic_is_label(const char *name);
/* Puts a number that may have a unit after it. */
bool generic_put(struct parser *parser, const char *instance, const char *name, const char *word);
/* A line of a JSON document, which may take several. */
bool generic_json_line(struct parser *parser, const char *line);
