/* A subscription to a live run: its checkpoint, and then its events as they happen. */
#pragma once

#include "source/source.h"

struct live;

/* Takes over `fd`, a connected local socket; with -1, connects by itself. Logs why it fails. */
int live_open(const char *where, int fd, const struct source_options *options, struct live **out);
void live_close(struct live *live);
/* As source_read(). Without `follow` it waits for the checkpoint, and ends with it. */
int live_read(struct live *live, struct event *event);
void live_wait(const struct live *live, int64_t deadline_ns);
