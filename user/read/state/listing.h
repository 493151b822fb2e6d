/* Attributes, intervals and changes as lines on standard output, chosen by globs. */
#pragma once

#include "base/array.h"
#include "base/strings.h"
#include "read/state/history.h"

/* Set the first two, and leave the rest zero. */
struct listing {
	bool is_json;
	bool has_times; /* it lists intervals, and not one instant */
	struct strings globs;
	ARRAY(bool) matched;
	struct buffer line;
};

void listing_add_glob(struct listing *listing, const char *typed);
void listing_free(struct listing *listing);
/* For a history_query and as an attributes_observer; the context is the listing. */
bool listing_wants(void *context, const char *path);
bool listing_print_interval(void *context, const struct interval *interval);
void listing_print_change(void *context, struct attribute *attribute, struct value next,
			  struct moment moment);
/* Logs the globs that matched nothing. It is an error if all did. */
int listing_check(const struct listing *listing);
