/* A user that a child process is to run as. */
#pragma once

#include <stdbool.h>
#include <sys/types.h>

#include "base/array.h"

/* A zeroed struct, with no name, leaves a process as it is. */
struct user {
	char *name;
	char *home;
	uid_t uid;
	gid_t gid;
	ARRAY(gid_t) groups; /* those that sudo's caller had; or none, for those of the name */
};

/* By name or by number. -ENOENT if there is none; logs nothing. */
int user_find(const char *name, struct user *out);
/* The user who called sudo. Returns false, and leaves `out` alone, if nobody did. */
bool user_behind_sudo(struct user *out);
/* For a child that is about to exec: takes on the ids, the groups, HOME, USER and LOGNAME. */
int user_become(const struct user *user);
void user_free(struct user *user);
