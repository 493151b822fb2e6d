/*
 * Writes the report into its page. The model, and each column's values, are blocks of their own,
 * gzipped and in base64: the page unpacks only what it shows, and no user's text is ever markup.
 */
#pragma once

#include <stdio.h>

#include "view/analysis/model.h"

/* `page` has the line <!-- data --> where the blocks go. `title` may be NULL. */
void report_write(struct analysis *analysis, const char *page, const char *title, FILE *out);
