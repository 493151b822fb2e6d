/* What --as says about a log: the preset that reads it, and perhaps the command that wrote it. */
#pragma once

#include "preset/preset.h"

struct as {
	const char *name;            /* the preset's, or "generic" */
	const struct preset *preset; /* NULL for the generic format */
	struct strings argv;         /* empty if only the preset is named */
	int64_t nominal_ns;          /* 0 if it is not known */
	/* From the assignments before the command. Each is NULL if it is not given. */
	const char *number_locale, *time_locale, *zone;
	struct strings words;
};

/* Logs why it fails. It must be freed either way. */
int as_read(struct as *as, const char *text);
void as_free(struct as *as);

#define AUTO_AS __attribute__((cleanup(as_free)))
