#include "base/safe_open.h"

#include <errno.h>
#include <fcntl.h>
#include <grp.h>
#include <limits.h>
#include <linux/magic.h>
#include <pwd.h>
#include <stdbool.h>
#include <stdint.h>
#include <string.h>
#include <sys/fsuid.h>
#include <sys/stat.h>
#include <sys/statfs.h>

#include "base/compat.h"
#include "base/memory.h"

/* The kernel's own limit. */
#define LINKS_MAX 40
#define GROUPS_MAX 1024
#define NO_GROUP 65534
/* RESOLVE_NO_SYMLINKS of openat2(). */
#define REFUSE_SYMLINKS 4

struct groups {
	gid_t all[GROUPS_MAX];
	int count;
};

struct walk {
	int flags;
	bool follows;
	uid_t rights;
	int links;
};

/* The C library's setgroups() would change every thread. */
static bool set_thread_rights(uid_t uid, gid_t gid, const struct groups *groups)
{
	long error = syscall(SYS_setgroups, groups->count, groups->all);

	setfsgid(gid);
	setfsuid(uid);
	return error == 0 && (uid_t)setfsuid((uid_t)-1) == uid;
}

static gid_t find_groups(uid_t uid, struct groups *groups)
{
	struct passwd entry, *found = NULL;
	char text[4096];

	getpwuid_r(uid, &entry, text, sizeof(text), &found);
	groups->count = GROUPS_MAX;
	if (!found || getgrouplist(entry.pw_name, entry.pw_gid, groups->all, &groups->count) < 0)
		groups->count = 0;
	return found ? entry.pw_gid : NO_GROUP;
}

static int open_plainly(int directory, const char *path, int flags)
{
	int fd = openat(directory, path, flags | O_CLOEXEC, 0666);

	return fd < 0 ? -errno : fd;
}

static int check_writable(int directory, const char *path, int flags)
{
	return faccessat(directory, path, W_OK, flags) < 0 ? -errno : 0;
}

static int call_as(uid_t uid, int (*call)(int directory, const char *path, int flags),
		   int directory, const char *path, int flags)
{
	struct groups own, users;
	gid_t gid = find_groups(uid, &users);
	int result;

	own.count = getgroups(GROUPS_MAX, own.all);
	if (own.count < 0)
		return -EACCES;
	result = set_thread_rights(uid, gid, &users) ? call(directory, path, flags) : -EACCES;
	set_thread_rights(geteuid(), getegid(), &own);
	return result;
}

static bool is_plain_users(const struct stat *status)
{
	return geteuid() == 0 && status->st_uid != 0;
}

static int open_as_owner(struct walk *walk, const struct stat *owned, int directory,
			 const char *path)
{
	if (!walk->follows)
		return -ELOOP;
	walk->rights = owned->st_uid;
	return call_as(walk->rights, open_plainly, directory, path, walk->flags);
}

/* Another user's file with several names may be a hard link that the directory's owner made. */
static int open_last(struct walk *walk, int directory, const char *name)
{
	AUTO_CLOSE int fd = open_plainly(directory, name, walk->flags | O_NOFOLLOW);
	struct stat file, parent;

	if (fd < 0)
		return fd;
	if (fstat(fd, &file) < 0 || fstatat(directory, "", &parent, AT_EMPTY_PATH) < 0)
		return -errno;
	if (S_ISREG(file.st_mode) && file.st_nlink > 1 && is_plain_users(&parent) &&
	    file.st_uid != parent.st_uid)
		return open_as_owner(walk, &parent, directory, name);
	return take_fd(&fd);
}

/*
 * Most paths have no link of either kind, which the kernel can tell in one call. Returns -EAGAIN if
 * only a walk can say what the result is.
 */
static int open_without_links(int directory, const char *path, int flags)
{
	/* The kernel's struct open_how. */
	uint64_t how[] = {(uint64_t)(flags | O_CLOEXEC), 0, REFUSE_SYMLINKS};
	AUTO_CLOSE int fd = -1;
	struct stat file;

	if (flags & (O_CREAT | O_TRUNC) || !*path)
		return -EAGAIN;
	fd = (int)syscall(SYS_openat2, directory, path, how, sizeof(how));
	if (fd < 0)
		return errno == ENOENT ? -ENOENT : -EAGAIN;
	return fstat(fd, &file) < 0 || (S_ISREG(file.st_mode) && file.st_nlink > 1) ? -EAGAIN
										    : take_fd(&fd);
}

static int walk_path(struct walk *walk, int directory, const char *path);

/* `path` begins with the link's name, and `rest` is what follows that. */
static int follow_link(struct walk *walk, int directory, int link, const char *path,
		       const char *rest)
{
	AUTO_FREE char *name = xstrndup(path, (size_t)(rest - path)), *onward = NULL;
	AUTO_CLOSE int next = -1;
	char target[PATH_MAX] = "";
	struct statfs system;

	if (!walk->follows || ++walk->links > LINKS_MAX)
		return -ELOOP;
	/* A link in /proc leads to an open file or a namespace's root, whatever its text says. */
	if (fstatfs(link, &system) == 0 && system.f_type == PROC_SUPER_MAGIC) {
		next = open_plainly(directory, name, *rest ? O_PATH : walk->flags);
		return next < 0 || !*rest ? take_fd(&next)
					  : walk_path(walk, next, rest + strspn(rest, "/"));
	}
	if (readlinkat(link, "", target, sizeof(target) - 1) < 0)
		return -errno;
	onward = xasprintf("%s%s", target, rest);
	return walk_path(walk, directory, onward);
}

/*
 * Walks by descriptors, one name at a time, so that nothing can be swapped between a check and its
 * use.
 */
static int walk_path(struct walk *walk, int directory, const char *path)
{
	int direct = open_without_links(directory, path, walk->flags);
	AUTO_CLOSE int current = -1;

	if (direct != -EAGAIN)
		return direct;
	current = open_plainly(directory, *path == '/' ? "/" : ".", O_PATH);
	while (current >= 0) {
		const char *start = path + strspn(path, "/"), *rest = strchrnul(start, '/');
		AUTO_FREE char *name = xstrndup(start, (size_t)(rest - start));
		AUTO_CLOSE int next = open_plainly(current, name, O_PATH | O_NOFOLLOW);
		struct stat status = {0};

		fstat(next, &status);
		if (S_ISLNK(status.st_mode) && (*rest || !(walk->flags & O_NOFOLLOW)))
			return is_plain_users(&status)
				       ? open_as_owner(walk, &status, current, start)
				       : follow_link(walk, current, next, start, rest);
		if (!*rest)
			return open_last(walk, current, *name ? name : ".");
		/* An automount is triggered only by looking the name up as a directory. */
		close_fd(&next);
		next = open_plainly(current, name, O_PATH | O_NOFOLLOW | O_DIRECTORY);
		close(current);
		current = take_fd(&next);
		path = rest;
	}
	return current;
}

int safe_open_beneath(int directory, const char *path, int flags)
{
	return walk_path(&(struct walk){.flags = flags}, directory, path);
}

int safe_open(int directory, const char *path, int flags, uid_t *rights)
{
	struct walk walk = {.flags = flags, .follows = true};
	int fd;

	if (*rights != OWN_RIGHTS)
		return call_as(*rights, open_plainly, directory, path, flags);
	/* A process that isn't root has no extra rights to misuse. */
	if (geteuid() != 0 || !*path)
		return open_plainly(directory, path, flags);
	fd = walk_path(&walk, directory, path);
	*rights = walk.rights;
	return fd;
}

int safe_open_to_change(const char *path)
{
	uid_t rights = OWN_RIGHTS;
	AUTO_CLOSE int fd = safe_open(AT_FDCWD, path, O_DIRECTORY, &rights);
	int error = fd >= 0 && rights != OWN_RIGHTS
			    ? call_as(rights, check_writable, fd, ".", AT_EACCESS)
			    : 0;

	return error < 0 ? error : take_fd(&fd);
}
