/* The summary that ends a run. */
#pragma once

#include <jansson.h>

/* Prints it on standard error, from the content of run.json. `where` may be NULL. */
void final_summary_print(const json_t *summary, const char *where);
