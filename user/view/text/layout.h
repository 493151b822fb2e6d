/* A table of texts, for a terminal or in Markdown. Users' text stays text in both. */
#pragma once

#include <stdbool.h>

#include "base/buffer.h"
#include "base/strings.h"

/* Start from {.alignments}, which has an l or an r for each column. */
struct text_table {
	const char *alignments;
	struct strings cells; /* row by row */
};

void text_table_add(struct text_table *table, const char *format, ...)
	__attribute__((format(printf, 2, 3)));
/* Each line is indented by two spaces. Both empty the table. */
void text_table_print(struct text_table *table, struct buffer *out);
/* The first row is the heading. */
void text_table_print_markdown(struct text_table *table, struct buffer *out);
void markdown_add_text(struct buffer *out, const char *text);
/* Adds lines of up to 80 columns, and indents the later ones of an indented paragraph further. */
void paragraph_print(struct buffer *out, int indent, const char *format, ...)
	__attribute__((format(printf, 3, 4)));
