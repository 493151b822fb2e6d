/* The stream files of a trace, merged by time. Logs nothing. */
#pragma once

#include "source/source.h"

#define LANES_MAX 256

struct lanes;

/* Opens trace/ in a run directory, with its first file between the options' offsets. */
int lanes_open(const char *run, const struct source_options *options, struct lanes **out);
void lanes_close(struct lanes *lanes);
/* Opens the stream files that are new. -EMFILE past LANES_MAX. */
int lanes_scan(struct lanes *lanes);
size_t lanes_count(const struct lanes *lanes);
/* Returns 1 with an event that is lent until the next call, 0 if none has one now, or an error. */
int lanes_read(struct lanes *lanes, struct event *event);
/* Whether a process holds one of the files locked, as a writer does for as long as it lives. */
bool lanes_have_writer(const struct lanes *lanes);
struct source_place lanes_place(const struct lanes *lanes);
