/* The events in a run directory, which may still be growing. Each call is as in source.h. */
#pragma once

#include "read/source/source.h"

struct stored;

/* `where` is only lent, and must outlive it. */
int stored_open(const char *where, const struct source_options *options, struct stored **out);
void stored_close(struct stored *stored);
/* With `is_stopped` it reads no further, gives what it holds back, and ends. */
int stored_read(struct stored *stored, bool is_stopped, struct event *event);
struct source_status stored_status(const struct stored *stored);
