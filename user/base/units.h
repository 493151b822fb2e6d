/* Durations, sizes and instants as people write them. The parsers log nothing. */
#pragma once

#include <stdint.h>

/* A formatted value that lives until the end of the statement: `units_duration(ns).text`. */
struct shown {
	char text[40];
};

/* ns, us, ms, s, m, h or d after a decimal number. -EDOM if the unit is left out. */
int units_parse_duration(const char *text, int64_t *duration_ns);
/* Bytes, or K, M or G (powers of 1024), with or without "iB" or "B". */
int units_parse_size(const char *text, int64_t *bytes);
int units_parse_integer(const char *text, int64_t *value);
/* Exact and short, in a form that units_parse_duration() reads: 1.01s, 250ms. */
struct shown units_duration(int64_t duration_ns);
/* Rounded for a measured value: 213 us, 1000.3 ms. */
struct shown units_measured(int64_t duration_ns);
/* ISO 8601 in UTC, to the microsecond. */
struct shown units_instant(int64_t wall_ns);
