#include "record/directory.h"

#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <string.h>
#include <sys/file.h>
#include <sys/stat.h>
#include <time.h>

#include "base/buffer.h"
#include "base/log.h"
#include "base/memory.h"
#include "base/number.h"
#include "base/remove_tree.h"
#include "base/safe_open.h"

static char *expand(const char *pattern)
{
	char host[HOST_NAME_MAX + 1] = "";
	struct buffer name = {0};

	gethostname(host, sizeof(host) - 1);
	for (; *pattern; pattern++) {
		if (pattern[0] == '%' && pattern[1] == 'h') {
			buffer_add_text(&name, host);
			pattern++;
		} else {
			pattern += pattern[0] == '%' && pattern[1] == '%';
			buffer_add(&name, pattern, 1);
		}
	}
	return buffer_take(&name);
}

static int open_parent(const char *path)
{
	AUTO_FREE char *parent = xasprintf("%.*s.", (int)(basename(path) - path), path);

	return safe_open_to_change(parent);
}

static int make_one(struct directory *directory, const char *path, uid_t owner, gid_t group)
{
	AUTO_CLOSE int parent = open_parent(path);
	AUTO_CLOSE int made = -1;

	if (parent < 0)
		return parent;
	if (mkdirat(parent, basename(path), 0777) < 0)
		return -errno;
	made = safe_open_beneath(parent, basename(path), O_DIRECTORY);
	if (made >= 0)
		(void)!fchown(made, owner, group);
	strings_add(&directory->created, path);
	return 0;
}

static int make_named(struct directory *directory, uid_t owner, gid_t group)
{
	for (const char *end = directory->name + 1;; end++) {
		AUTO_FREE char *path = NULL;
		int error;

		if (*end && *end != '/')
			continue;
		path = xstrndup(directory->name, (size_t)(end - directory->name));
		error = access(path, F_OK) == 0 ? 0 : make_one(directory, path, owner, group);
		if (error < 0 && error != -EEXIST)
			return error;
		if (!*end)
			return 0;
	}
}

/* Two runs that start in one second get a directory each. */
static int make_dated(struct directory *directory, uid_t owner, gid_t group)
{
	time_t now = time(NULL);
	int error = -EEXIST;
	struct tm parts;
	char dated[40];

	strftime(dated, sizeof(dated), "lockstep-%Y%m%d-%H%M%S", localtime_r(&now, &parts));
	for (int attempt = 1; error == -EEXIST; attempt++) {
		free(directory->name);
		directory->name =
			attempt == 1 ? xstrdup(dated) : xasprintf("%s-%d", dated, attempt);
		error = make_one(directory, directory->name, owner, group);
	}
	return error;
}

static bool is_empty(int directory)
{
	int fd = openat(directory, ".", O_DIRECTORY | O_CLOEXEC);
	AUTO_CLOSEDIR DIR *entries = fd < 0 ? NULL : fdopendir(fd);

	for (struct dirent *entry; entries && (entry = readdir(entries));)
		if (strcmp(entry->d_name, ".") != 0 && strcmp(entry->d_name, "..") != 0)
			return false;
	return true;
}

static int enter(struct directory *directory, const char *pattern, uid_t owner, gid_t group)
{
	int error =
		pattern ? make_named(directory, owner, group) : make_dated(directory, owner, group);

	if (error == 0 && (directory->fd = safe_open_to_change(directory->name)) < 0)
		error = directory->fd;
	if (error < 0)
		return log_fail(error,
				"can't create the run directory %s: %s; choose another with -o",
				directory->name, strerror(-error));
	/* Two ranks of a job may both find it empty. */
	if (flock(directory->fd, LOCK_EX | LOCK_NB) < 0 && errno == EWOULDBLOCK) {
		strings_free(&directory->created);
		return log_fail(
			-EEXIST,
			"another run is using %s, and a run is never overwritten; choose another "
			"directory with -o, or under a launcher start one run a host, with -o "
			"DIR/%%h",
			directory->name);
	}
	if (!is_empty(directory->fd))
		return log_fail(-EEXIST,
				"%s already exists, and a run is never overwritten; "
				"choose another directory with -o",
				directory->name);
	directory->path = realpath(directory->name, NULL);
	if (!directory->path)
		directory->path = xstrdup(directory->name);
	return 0;
}

int directory_create(struct directory *directory, const char *pattern, uid_t owner, gid_t group)
{
	int error;

	*directory = (struct directory){.fd = -1, .name = pattern ? expand(pattern) : NULL};
	error = enter(directory, pattern, owner, group);
	if (error < 0) {
		close_fd(&directory->fd);
		directory_close(directory, true);
	}
	return error;
}

int directory_share(struct directory *directory, const char *pattern, uid_t owner, gid_t group)
{
	int error;

	*directory = (struct directory){.fd = -1, .name = expand(pattern)};
	error = make_named(directory, owner, group);
	if (error == 0 && (directory->fd = safe_open_to_change(directory->name)) < 0)
		error = directory->fd;
	if (error == 0 && faccessat(directory->fd, ".", W_OK, 0) < 0)
		error = -errno;
	if (error == 0)
		return 0;
	log_line("can't store runs in %s: %s; choose another directory with -o", directory->name,
		 strerror(-error));
	close_fd(&directory->fd);
	directory_close(directory, true);
	return error;
}

void directory_close(struct directory *directory, bool discard)
{
	/* Only what a run puts there: a collector may have written files of its own beside them. */
	static const char *const own[] = {"trace", "raw", "snapshots", "run.json"};

	for (size_t i = 0; discard && directory->fd >= 0 && i < COUNT_OF(own); i++)
		remove_tree(directory->fd, own[i]);
	for (size_t i = directory->created.count; discard && i > 0; i--) {
		const char *path = directory->created.items[i - 1];
		AUTO_CLOSE int parent = open_parent(path);

		if (parent >= 0)
			unlinkat(parent, basename(path), AT_REMOVEDIR);
	}
	close_fd(&directory->fd);
	strings_free(&directory->created);
	free(directory->name);
	free(directory->path);
}
