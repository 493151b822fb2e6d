/* The hottest functions, for the summary. */
#pragma once

#include "analysis/statistics/functions.h"

void functions_print(const struct hot_functions *hot, struct buffer *out);
/* The first few in one paragraph, after the lead; nothing if there are none. */
void functions_print_line(const char *lead, const struct function_times *times, int indent,
			  struct buffer *out);
