#include "base/user.h"

#include <errno.h>
#include <grp.h>
#include <pwd.h>

#include "base/memory.h"
#include "base/units.h"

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
				     entry->pw_gid};
	else if (is_number)
		*out = (struct user){xstrdup(name), xstrdup("/"), uid, uid};
	return entry || is_number ? 0 : -ENOENT;
}

bool user_behind_sudo(struct user *out)
{
	const char *number = getenv("SUDO_UID");
	uid_t uid;

	if (geteuid() != 0 || !parse_id(number, &uid) || uid == 0 || user_find(number, out) < 0)
		return false;
	parse_id(getenv("SUDO_GID"), &out->gid);
	return true;
}

int user_become(const struct user *user)
{
	if (!user->name || user->uid == geteuid())
		return 0;
	if (initgroups(user->name, user->gid) < 0 || setgid(user->gid) < 0 || setuid(user->uid) < 0)
		return -errno;
	setenv("HOME", user->home, 1);
	setenv("USER", user->name, 1);
	setenv("LOGNAME", user->name, 1);
	return 0;
}

void user_free(struct user *user)
{
	free(user->name);
	free(user->home);
	*user = (struct user){0};
}
