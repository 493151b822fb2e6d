/* Reading and writing other tools' command lines. */
#pragma once

#include <stdbool.h>
#include <stdint.h>

#include "base/strings.h"

/* What a command line says about how the tool will run. */
struct command_match {
	int64_t nominal_ns;  /* the interval that it is given; 0 if none */
	int interval_word;   /* the index of the word that is just that interval; 0 if none is */
	bool wraps_workload; /* it runs a command of the user's, which must not be held */
};

/* Start from {.argv, .valued}, and call argv_next() for each option and operand in turn. */
struct argv_scan {
	const struct strings *argv;
	const char *valued; /* the options that take a value, each between spaces: " S unit " */
	size_t next;
	const char *letters; /* the rest of a group such as -xz */
	bool past_options;

	char option[32];   /* without its dashes; "" for an operand */
	const char *value; /* the operand, or the option's value, or "" */
	int value_word;    /* the index of the word that is just that value; 0 if none is */
};

bool argv_next(struct argv_scan *scan);
/* Whether the scan is at one of `options`, which are written like `valued`. */
bool argv_is(const struct argv_scan *scan, const char *options);
/* The value of the last of `options` that is given ("" for a switch), or NULL. */
const char *argv_find(const struct strings *argv, const char *valued, const char *options);
/* Takes the scan's value for the interval, if it is a positive number of `unit`: "s" or "ms". */
bool argv_take_interval(const struct argv_scan *scan, const char *unit,
			struct command_match *match);
/* For the usage `tool [OPTIONS] [INTERVAL [COUNT]]`. */
void argv_find_interval(const struct strings *argv, const char *valued,
			struct command_match *match);
/* For the same: COUNT, 1 if there is no INTERVAL, and 0 if it runs on. */
int64_t argv_find_count(const struct strings *argv, const char *valued);

/* Adds words that are separated by spaces. */
void argv_add(struct strings *argv, const char *words);
/* A little less than the interval, and less again by the tool's own work for a sample. */
int64_t argv_faster_ns(int64_t interval_ns, int64_t work_ns);
void argv_add_seconds(struct strings *argv, int64_t interval_ns);
/* For a tool that divides its rates by the interval that it was given. */
void argv_add_whole_seconds(struct strings *argv, int64_t interval_ns);
/*
 * For a tool that divides its rates by the real time, so that holding it for up to a second does no
 * harm.
 */
void argv_add_fewer_seconds(struct strings *argv, int64_t interval_ns);
