/* Output, parsed into a line of text for each record, for tests of the parsers. */
#pragma once

#include "base/buffer.h"
#include "parse/parser.h"

struct parsed {
	/* Records end in a newline, and values in a tab: "INSTANCE.NAME=VALUE UNIT\t". */
	struct buffer text;
	struct warnings warnings;
	struct fields fields;
	struct strings argv;
	struct parser *parser;
};

/*
 * `as` is a preset, a command line, or NULL for the generic parser. Records since boot are left
 * out.
 */
void parsed_begin(struct parsed *parsed, const char *as, const char *locale, bool is_saved);
/* The same, and then the whole of a saved log. */
void parsed_log(struct parsed *parsed, const char *as, const char *data, size_t size);
void parsed_free(struct parsed *parsed);

#define AUTO_PARSED __attribute__((cleanup(parsed_free)))
