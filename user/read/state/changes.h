/*
 * Encodes changes of attributes. A path is written once and then referred to by its label, and a
 * time is written only when it changes. This is not a stored format: only the build that wrote it
 * reads it.
 */
#pragma once

#include "read/state/attributes.h"

/* A zeroed struct is empty. */
struct changes {
	struct buffer bytes;
	struct moment moment;
	uint32_t labels;
};

/* Gives the attribute a label if it has none. */
void changes_add(struct changes *changes, struct attribute *attribute, struct value value,
		 struct moment moment);
/* What was added so far restates the past. */
void changes_end_past(struct changes *changes);

/* Set `at` and `end`, and leave the rest zero. */
struct change_reader {
	const char *at;
	const char *end;
	struct moment moment;
	uint32_t labels;
	bool is_past_over;
};

struct change {
	uint32_t label;   /* counted from 1 */
	const char *path; /* NULL if the label has come before */
	struct value value;
};

/* Returns 1, 0 at the end, or -EBADMSG. Text points into the bytes. */
int change_read(struct change_reader *reader, struct change *change);
