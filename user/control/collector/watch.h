/* Follows the files that a collector writes by itself, as they are created, rotated and removed. */
#pragma once

#include "base/strings.h"
#include "control/collector/tail.h"
#include "control/observe/observer.h"

struct watch;

/* Each pattern is a file, a glob or a directory, and need not exist yet. Logs why it fails. */
int watch_open(const struct strings *patterns, struct observer *observer, int collector,
	       struct watch **out);
void watch_close(struct watch *watch);
/* Looks for directories that have appeared. Returns whether every pattern has one by now. */
bool watch_refresh(struct watch *watch);
/* Passes on what has been written since the last call. */
void watch_read(struct watch *watch, tail_visit *visit, void *context);
/* Passes on the first lines of each file that existed at the start. */
void watch_read_headers(struct watch *watch, tail_visit *visit, void *context);
/* A pattern that matches just this path. The caller frees it. */
char *watch_escape(const char *path);
