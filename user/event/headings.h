/* Spots the lines of a collector's output that have words and no number, as a header has. */
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

struct headings_seen {
	uint64_t checksum;      /* of those lines; 0 if there were none */
	bool fits_rows;         /* one of them is as wide as the line of numbers after it */
	bool earlier_fits_rows; /* the same, of the last one that was seen before */
};

/* A zeroed struct is at the start of the output. */
struct headings {
	struct headings_seen seen;
	size_t open_words; /* of the last such line, until a line of numbers has followed */
	/* The line that is being read. */
	uint64_t checksum;
	size_t words;
	bool in_word, has_number;
};

/* For one line, without its newline. */
bool headings_is_text(const char *line, size_t size);
void headings_feed(struct headings *headings, const char *data, size_t size);
/* What was seen since the last call. */
struct headings_seen headings_take(struct headings *headings);
