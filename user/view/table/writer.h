/* The forms of the table that are written as the rows come: long, readings, and a followed run. */
#pragma once

#include <stdio.h>

#include "read/source/selection.h"
#include "read/source/when.h"
#include "read/table/join.h"
#include "view/table/trial_cells.h"

enum table_form {
	FORM_WIDE, /* its header is repeated when it grows */
	FORM_LONG,
	FORM_READINGS,
};

struct writer_options {
	enum table_form form;
	bool is_json;
	struct bound from, to; /* both included */
	struct selection *selection;
	/* These may change between runs. */
	int64_t skipped_ns;        /* the elapsed time of the first row, if the reader has sought */
	const struct trial *trial; /* NULL unless the table has several */
};

/* What the row handler returns once no later row can be within the bounds. */
#define WRITER_DONE 1

struct writer;

/* The options are only lent, and must outlive the writer. */
struct writer *writer_new(const struct writer_options *options, FILE *out);
void writer_free(struct writer *writer);
/* For a join, or a saved log. */
struct join_handlers writer_handlers(struct writer *writer);
/* Logs why it fails. */
int writer_finish(struct writer *writer);
