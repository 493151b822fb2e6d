/* Which columns count the same thing, whichever tool gives them. subjects.ini lists them. */
#pragma once

#include "view/analysis/model.h"

#define NO_SUBJECT (-1)

struct subjects {
	ARRAY_MEMBERS(struct subject_line);
};

struct subjects subjects_load(void);
void subjects_free(struct subjects *subjects);
/* A number that is the same for all series of one subject, or NO_SUBJECT. */
int subjects_find(const struct subjects *subjects, const struct series *series);
