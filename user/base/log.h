/* Messages for the user, on standard error, with control characters made harmless. */
#pragma once

#include "base/strings.h"

void log_line(const char *format, ...) __attribute__((format(printf, 1, 2)));
/* Each after "SUBJECT: ", unless that is NULL. */
void log_lines(const char *subject, const struct strings *lines);
/* Logs, and yields the negative errno: `return log_fail(-EINVAL, "...")`. */
#define log_fail(error, ...)                \
	({                                  \
		int logged_error = (error); \
		log_line(__VA_ARGS__);      \
		logged_error;               \
	})

/* Messages that have been shown, in memory that is shared with the children forked later. */
struct log_memory;

/* It lasts as long as the process. May be NULL. */
struct log_memory *log_memory_new(void);
/*
 * Until this is called with NULL, skips messages that the memory already has. Call it while no
 * other thread runs.
 */
void log_skip_repeats(struct log_memory *memory);

/* One line at the bottom of a terminal, which messages scroll past. "" removes it. */
void log_status(const char *line);
