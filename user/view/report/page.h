/* Writes the report into its page, which shows it and computes nothing of its own. */
#pragma once

#include <stdio.h>

#include "view/analysis/groups/groups.h"

struct report {
	struct analysis *analysis;
	const struct groups *groups;
	const struct extract_selection *selection;
	const char *title; /* or NULL */
};

/* `html` has the line <!-- data --> where the data goes. */
void report_write(const struct report *report, const char *html, FILE *out);
