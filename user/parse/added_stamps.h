/*
 * Stamps that were added as a log was saved: before each line, as by ts(1), or on lines of their
 * own, as by date(1). A format sees neither. All but the last function are for the parser.
 */
#pragma once

#include "date/stamp.h"

struct parser;

/* Whether a format's own lines may begin with a time, or with a number that is as large as one. */
enum own_stamps {
	OWN_STAMPS_NONE,
	OWN_STAMPS_IN_ROWS,
	OWN_STAMPS_IN_HEADERS, /* and in rows */
	/* A preset from a file. Stamps are stripped once a line matches only without its stamp. */
	OWN_STAMPS_UNKNOWN,
};

/* A zeroed struct has seen none. */
struct added_stamps {
	struct calendar calendar; /* of those before lines */
	bool are_on_lines;        /* the last line had one */
	bool were_on_lines;
	bool is_retried;    /* this line is being tried again without its stamp */
	bool has_plain_row; /* a line that had none gave values */
	struct stamp of_line, of_record;
	struct stamp of_heading; /* of the last line, if that was a header or a banner */

	struct stamp date;  /* of the last line that was only a stamp */
	int64_t since_date; /* how many records have ended since then */
	bool date_precedes_run, follows_boot, lacks_date;
	int64_t first_step; /* intervals from the date to the first record */
};

/* Returns the line without the stamp before it; NULL if it is what a cut has left of one. */
const char *added_stamps_strip(struct parser *parser, const char *line);
/* Returns whether the line is only a stamp. */
bool added_stamps_take_date(struct parser *parser, const char *line);
/*
 * For a line that the format did not understand. Returns the line without its stamp, "" if it was
 * only a stamp, or NULL if it has none.
 */
const char *added_stamps_retry(struct parser *parser, const char *line);
void added_stamps_end_line(struct parser *parser, bool is_understood);
/* Stamps the open record, unless its own stamp is better. */
void added_stamps_end_record(struct parser *parser);
void added_stamps_finish(struct parser *parser);

/* The stamp of a date line that no record has followed yet; its base is STAMP_NONE if none is. */
struct stamp added_stamps_fresh_date(const struct parser *parser);
