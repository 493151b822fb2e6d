/* For the code that reads one tool's output. It gets clean lines, and puts values into records. */
#pragma once

#include "base/buffer.h"
#include "date/stamp_text.h"
#include "parse/added_stamps.h"
#include "parse/numeral.h"
#include "parse/parser.h"
#include "parse/words.h"

struct format {
	size_t state_size; /* of parser->state, which starts zeroed */
	const struct meaning *meanings;
	const struct origin *origins; /* or NULL */
	enum numeral_style numerals;
	enum own_stamps own_stamps;
	bool is_aligned;      /* numbers end in fixed columns */
	bool ends_in_names;   /* a line may end in a name or a unit */
	bool ends_lines_late; /* the newline comes with the next sample */
	bool marks_records;   /* it ends each record itself; or else a repeated field does */
	bool needs_headings;  /* its header may change, so one in lost output is shown to it */
	void (*start)(struct parser *parser);
	/*
	 * Not called for a blank line. Returns false for a line that it doesn't understand, whose
	 * values are then dropped.
	 */
	bool (*line)(struct parser *parser, const char *line);
	/* Can adjust a new field's meaning. May be NULL. */
	void (*describe)(const struct parser *parser, struct field *field, const char *name);
	/* Can adjust the open record as it ends. May be NULL. */
	void (*end)(struct parser *parser);
	/*
	 * At a date line: puts the values that it has held back, and ends its sample. May be NULL.
	 */
	void (*flush)(struct parser *parser);
	/* After each sample; `is_last` when no more will come. */
	void (*pause)(struct parser *parser, bool is_last);
	void (*skip)(struct parser *parser);
	void (*stop)(struct parser *parser);
};

/* Formats use the members above the gap. */
struct parser {
	struct parser_setup setup;
	void *state;
	struct words words;  /* of the line, split at spaces; a format may split it again */
	struct words header; /* these two are the format's own */
	struct buffer titles;
	char delimiter;               /* of the rows that it is reading; 0 for spaces */
	const struct origin *origins; /* the format's, unless it chooses others */
	enum own_stamps own_stamps;   /* the same */
	struct numerals numerals;
	struct calendar calendar;
	struct record record;    /* being gathered: a format sets its stamp */
	struct stamp line_stamp; /* for the record that this line goes to, unless that has one */
	bool record_is_open;
	bool next_is_since_boot;
	bool next_starts_run;
	bool marks_records;
	bool refuses_repeats;  /* a name that an earlier line of the record has is not numbered */
	bool line_is_open;     /* the last of a file, with no newline: it may be cut */
	bool line_was_redrawn; /* the cursor was saved or put back in it */
	int blank_lines;       /* just before this line */
	int64_t records;       /* that have ended */
	int64_t results;       /* that have been put */

	const struct format *format;
	const char *prefix;
	struct added_stamps added;
	char declared_delimiter; /* by a spreadsheet's first line */
	char time_doubt[256];    /* why its dates give no instant, to be told if a record then lacks
				    one */
	bool has_told_doubt;
	struct field_value *values;
	size_t capacity;
	bool record_may_be_empty;
	int64_t serial;
	size_t line_start; /* its first reading */
	int64_t line_number;
	size_t line_length;
	int64_t line_unread;
	bool line_is_ambiguous;
	bool line_is_crowded;
	struct buffer partial;
	struct buffer clean;
	bool partial_is_stale; /* it began in an earlier sample */
	bool partial_is_lost;  /* its start is */
	bool partial_needs_cleaning;
	bool after_return;
};

extern const struct format format_generic;

/* For a record that may have no values. Putting a value opens one too. */
void parser_open_record(struct parser *parser);
/* Does nothing unless one is open. */
void parser_end_record(struct parser *parser);
/* Ends it too. The next is the first of a tool that has just been started. */
void parser_begin_run(struct parser *parser, bool is_since_boot);
/* Ends the open record if it has another stamp, and stamps the one that is then open. */
void parser_stamp(struct parser *parser, struct stamp stamp);
/* Whether the open record has this field. */
bool parser_has(struct parser *parser, const char *instance, const char *name);
/* Whether a field has been described, so that its meaning need not be worked out again. */
bool parser_knows(struct parser *parser, const char *instance, const char *name);
/*
 * The field for the next value. If the record already has that field, a new record starts, provided
 * that it is the line's first field and the format doesn't mark records. Otherwise it is numbered:
 * `name#2`. `meaning` describes a new field; if NULL, the format's table does. Returns NULL past a
 * limit, which the next two functions treat as a failure.
 */
struct field *parser_field(struct parser *parser, const char *instance, const char *name,
			   const struct meaning *meaning);
bool parser_put_value(struct parser *parser, struct field *field, double value);
/* Adds to a value that the open record has, and otherwise puts it. */
bool parser_add_value(struct parser *parser, const char *instance, const char *name, double value);
/* A number with any suffix or the field's unit, or a word for a missing value. */
bool parser_put_word(struct parser *parser, struct field *field, const char *word);
/* For a figure that is printed once, and is in no record. The field is only lent. */
bool parser_put_result(struct parser *parser, const struct field *field, const char *word);
void parser_put_result_value(struct parser *parser, const struct field *field, double value);
/* The two steps in one, with the format's meanings. */
bool parser_put(struct parser *parser, const char *instance, const char *name, const char *word);
/* Takes back the values of this line. */
void parser_undo_line(struct parser *parser);
/* Counts a line as not understood, for a format that finds that out later. */
void parser_reject(struct parser *parser, const char *line);
void parser_note(const struct parser *parser, const char *note);
/* Reads a date into the calendar. Returns whether it was one. */
bool parser_date(struct parser *parser, const char *word);
/* Reads the name of a time zone into the calendar. */
void parser_zone(struct parser *parser, const char *word);
/* Moves a calendar on to a stamp. */
struct stamp parser_read_stamp(struct parser *parser, struct calendar *calendar,
			       const struct stamp_text *text);
/* Sets line_stamp. The date may be NULL. */
void parser_stamp_words(struct parser *parser, const char *date, const char *time);
/*
 * What separates a line's cells, outside quotes, or 0. A semicolon or a bar wins over a tab, and
 * that over a comma, which may be a decimal mark.
 */
char parser_find_delimiter(const struct parser *parser, const char *line);
/* Keeps a line of titles that stands over the header. */
void parser_keep_titles(struct parser *parser, const char *line);
/* The instance for a process: PID:NAME. */
void format_process(char instance[static FIELD_NAME_MAX], const char *pid, const char *name,
		    size_t length);
/* For a number that the tool cut or rounded to fit its column. Counts it, and puts a gap. */
bool parser_put_unfit(struct parser *parser, struct field *field);
/* Counts a field that is text, or whose name is "", on a line that gives other values. */
void parser_count_unread(struct parser *parser, const char *name, const char *text);
/* For a number at the very end of an open line. Says that it may be cut, and returns NAN. */
double parser_cut_value(struct parser *parser);
/* Ends a label's value, which begins at `start`: one that reads as more labels is put in quotes. */
void format_close_label(struct buffer *labels, size_t start);
/* The text as a name or an instance. One that is too long ends in a checksum of the whole. */
const char *format_fit(struct buffer *text);
