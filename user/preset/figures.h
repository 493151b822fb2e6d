/*
 * What rapl, hwmon, cgroup, counters and redfish share. A sample is a heading and then a line for
 * each figure, with tabs between its instance, name, value, unit and kind.
 */
#pragma once

#include "preset/preset.h"

struct figure {
	const char *instance;
	const char *name;
	const char *unit;
	enum kind kind;
};

extern const struct format format_figures;

void figures_begin(struct buffer *out);
/* The value is NAN if there is none. */
void figures_add(struct buffer *out, struct figure figure, double value);
/* A sentence that the table passes on to the user. */
void figures_note(struct buffer *out, const char *format, ...)
	__attribute__((format(printf, 2, 3)));

/* For a preset's `recognise`: no typed command prints this format. */
bool figures_recognise(const struct strings *argv, struct command_match *match);
/* Defines a preset's `command`, whose words are its name and the user's. */
#define FIGURES_COMMAND(name)                                                                      \
	static void command(int64_t interval_ns, const struct strings *args, struct strings *argv) \
	{                                                                                          \
		(void)interval_ns;                                                                 \
		strings_add(argv, name);                                                           \
		strings_extend(argv, args);                                                        \
	}
