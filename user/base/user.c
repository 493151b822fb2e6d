#include "base/user.h"

#include <ctype.h>
#include <errno.h>
#include <fcntl.h>
#include <grp.h>
#include <pwd.h>

#include "base/file.h"
#include "base/proc.h"
#include "base/units.h"

#define GROUPS "\nGroups:\t"
/* With 65,536 groups. */
#define STATUS_BYTES_MAX (1 << 20)

static bool parse_id(const char *text, uid_t *id)
{
	int64_t number;

	if (!text || units_parse_integer(text, &number) < 0 || number < 0 || number >= UINT32_MAX)
		return false;
	*id = (uid_t)number;
	return true;
}

int user_find(const char *name, struct user *out)
{
	const struct passwd *entry = getpwnam(name);
	uid_t uid = 0;
	bool is_number = parse_id(name, &uid);

	if (!entry && is_number)
		entry = getpwuid(uid);
	if (entry)
		*out = (struct user){xstrdup(entry->pw_name), xstrdup(entry->pw_dir), entry->pw_uid,
				     .gid = entry->pw_gid};
	else if (is_number)
		*out = (struct user){xstrdup(name), xstrdup("/"), uid, .gid = uid};
	return entry || is_number ? 0 : -ENOENT;
}

/*
 * From the nearest ancestor that is wholly the user's, as sudo itself is not. The group database
 * lacks what newgrp and PAM have added, and a static binary can't ask LDAP.
 */
static void inherit_groups(struct user *user)
{
	AUTO_FREE char *own = xasprintf("\nUid:\t%1$u\t%1$u\t%1$u\t", user->uid);

	for (struct proc_stat stat = {.parent = getppid()}; stat.parent > 0;) {
		AUTO_FREE char *path = xasprintf("/proc/%d/status", stat.parent);
		AUTO_BUFFER struct buffer status = {0};
		char *at;

		if (file_read(AT_FDCWD, path, STATUS_BYTES_MAX, &status) < 0 ||
		    proc_stat(stat.parent, &stat) < 0)
			return;
		at = strstr(buffer_text(&status), own) ? strstr(status.data, GROUPS) : NULL;
		if (!at)
			continue;
		for (at += strlen(GROUPS); isdigit((unsigned char)*at); at += strspn(at, " "))
			ARRAY_ADD(user->groups, (gid_t)strtoul(at, &at, 10));
		return;
	}
}

bool user_behind_sudo(struct user *out)
{
	const char *number = getenv("SUDO_UID");
	uid_t uid;

	if (geteuid() != 0 || !parse_id(number, &uid) || uid == 0 || user_find(number, out) < 0)
		return false;
	parse_id(getenv("SUDO_GID"), &out->gid);
	inherit_groups(out);
	return true;
}

int user_become(const struct user *user)
{
	if (!user->name || user->uid == geteuid())
		return 0;
	if ((user->groups.count > 0 ? setgroups(user->groups.count, user->groups.at)
				    : initgroups(user->name, user->gid)) < 0 ||
	    setgid(user->gid) < 0 || setuid(user->uid) < 0)
		return -errno;
	setenv("HOME", user->home, 1);
	setenv("USER", user->name, 1);
	setenv("LOGNAME", user->name, 1);
	return 0;
}

void user_free(struct user *user)
{
	FREE_ALL(user->name, user->home, user->groups.at);
	*user = (struct user){0};
}
