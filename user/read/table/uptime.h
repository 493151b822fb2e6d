/*
 * Finds the interval by which a tool divided, if it took that from /proc/uptime. The file moves in
 * steps of 10 ms, so a window of 25 ms is 20 or 30 there. Internal to the table.
 */
#pragma once

#include "parse/parser.h"

/* When the file was read, on CLOCK_BOOTTIME. Both are 0 if that is not known. */
struct uptime_read {
	int64_t earliest_ns, latest_ns;
};

/* For a record whose two reads were about `window_ns` apart. NO_DURATION if it can't be told. */
int64_t uptime_interval_ns(const struct record *record, int64_t window_ns,
			   struct uptime_read before, struct uptime_read now);
