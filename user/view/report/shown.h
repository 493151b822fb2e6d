/* Which of a case's columns the page has. They lie on the rows of its median trial. */
#pragma once

#include "analysis/compare/cases.h"

/* A zeroed struct is empty. */
struct shown {
	ARRAY_MEMBERS(const struct column *);
	/* Among those: columns with no values, for what only the other trials have. */
	ARRAY(struct column *) stand_ins;
	size_t values;
};

/* Also sets `is_shown`, by id, for the trials' own columns. */
struct shown shown_choose(struct dataset *dataset, const struct case_summary *summary,
			  bool *is_shown);
void shown_free(struct shown *shown);
