/* Making the run directory, and taking it away again. */
#pragma once

#include <stdbool.h>
#include <sys/types.h>

#include "base/strings.h"

struct directory {
	int fd;
	char *name;             /* as given, with %h filled in */
	char *path;             /* absolute */
	struct strings created; /* the directories that did not exist, outermost first */
};

/* A NULL pattern names it after the time. One that exists must be empty. Logs why it fails. */
int directory_create(struct directory *directory, const char *pattern, uid_t owner, gid_t group);
/* The same for a directory of runs, which need not be empty. An id of -1 is left as it is. */
int directory_share(struct directory *directory, const char *pattern, uid_t owner, gid_t group);
/* `discard` empties it, and removes the directories that directory_create() made. */
void directory_close(struct directory *directory, bool discard);
