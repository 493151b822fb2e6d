/* The stream files of a trace, merged by time. Logs nothing. */
#pragma once

#include "read/source/source.h"

#define STREAM_FILES_MAX 256

struct stream_merge;

/* Opens trace/ in a run directory, with its first file between the options' offsets. */
int stream_merge_open(const char *run, const struct source_options *options,
		      struct stream_merge **out);
void stream_merge_close(struct stream_merge *merge);
/* Opens the stream files that are new. -EMFILE past STREAM_FILES_MAX. */
int stream_merge_scan(struct stream_merge *merge);
size_t stream_merge_count(const struct stream_merge *merge);
/* Returns 1 with an event that is lent until the next call, 0 if none has one now, or an error. */
int stream_merge_read(struct stream_merge *merge, struct event *event);
/* Whether a process holds one of the files locked, as a writer does for as long as it lives. */
bool stream_merge_has_writer(const struct stream_merge *merge);
struct source_place stream_merge_place(const struct stream_merge *merge);
