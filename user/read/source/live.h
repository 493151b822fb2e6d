/* A subscription to a live run: its past, or a checkpoint of it, and then events as they happen. */
#pragma once

#include "read/source/source.h"

struct live;

/* Takes over `fd`, a connected local socket; with -1, connects by itself. Logs why it fails. */
int live_open(const char *where, int fd, const struct source_options *options, struct live **out);
void live_close(struct live *live);
/* As source_read(). Without `follow` it waits for the past, and ends with it. */
int live_read(struct live *live, struct event *event);
struct source_status live_status(const struct live *live);
