/* The time zones that logs name. */
#pragma once

#include <stdbool.h>
#include <stdint.h>

/* A zeroed struct is this process's zone. */
struct time_zone {
	enum {
		ZONE_LOCAL,
		ZONE_OFFSET,
		ZONE_UNKNOWN, /* its name stands for several, or for none that is known */
	} kind;
	int64_t offset_ns; /* east of UTC */
};

/* Z, +HH, +HHMM or +HH:MM. */
bool zone_read_offset(const char *text, int64_t *offset_ns);
/* Whether a word is an offset, or an abbreviation that is in use. */
bool zone_is(const char *word);
/* A name that this process's zone uses is that zone, with its summer time. */
struct time_zone zone_find(const char *word);
