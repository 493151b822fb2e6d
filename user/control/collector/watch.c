#include "control/collector/watch.h"

#include <errno.h>
#include <fcntl.h>
#include <fnmatch.h>
#include <glob.h>
#include <libgen.h>
#include <string.h>
#include <sys/inotify.h>

#include "base/array.h"
#include "base/log.h"
#include "base/safe_open.h"

/* With more files than this, the one that was written longest ago is closed. */
#define FILES_MAX 64

/* The files of one directory that match one glob. */
struct directory {
	int watch;
	int fd;
	uid_t rights; /* the user whose rights were used to reach it */
	char *glob;
};

struct file {
	struct tail tail;
	int handle; /* the observer's, so that writes are still seen after a rename */
};

struct watch {
	const struct strings *patterns;
	struct observer *observer;
	int collector;
	int inotify; /* read only after a sample, for the names of the files that changed */
	bool has_begun;
	bool has_told_refusal;
	int error;
	ARRAY(struct directory) directories;
	struct file files[FILES_MAX];
	size_t file_count;
};

char *watch_escape(const char *path)
{
	struct buffer escaped = {0};

	for (; *path; path++) {
		if (strchr("*?[\\", *path))
			buffer_add_text(&escaped, "\\");
		buffer_add(&escaped, path, 1);
	}
	return buffer_take(&escaped);
}

static void forget(struct watch *watch, struct file *file)
{
	if (file->handle >= 0)
		observer_remove(watch->observer, file->handle);
	tail_close(&file->tail);
	watch->file_count--;
	memmove(file, file + 1, (size_t)(watch->files + watch->file_count - file) * sizeof(*file));
}

static int open_watched(struct watch *watch, int directory, const char *path, int flags,
			uid_t *rights)
{
	int fd = safe_open(directory, path, flags, rights);

	if (fd == -EACCES && *rights != OWN_RIGHTS && !watch->has_told_refusal) {
		log_line("not watching %s: it is reached through a link of user %d, who may not "
			 "read it; name it by its real path",
			 path, *rights);
		watch->has_told_refusal = true;
	}
	return fd;
}

static void follow(struct watch *watch, const struct directory *directory, const char *name,
		   bool from_end)
{
	struct file *oldest = watch->files;
	struct file *file;
	struct stat status;
	uid_t rights = directory->rights;
	int fd;

	if (fnmatch(directory->glob, name, FNM_PERIOD) != 0 ||
	    fstatat(directory->fd, name, &status, AT_SYMLINK_NOFOLLOW) < 0 ||
	    !S_ISREG(status.st_mode))
		return;
	for (file = watch->files; file < watch->files + watch->file_count; file++) {
		if (file->tail.status.st_ino == status.st_ino &&
		    file->tail.status.st_dev == status.st_dev)
			return;
		if (file->tail.status.st_mtime < oldest->tail.status.st_mtime)
			oldest = file;
	}
	if (watch->file_count == FILES_MAX && status.st_mtime < oldest->tail.status.st_mtime)
		return;
	fd = open_watched(watch, directory->fd, name, O_RDONLY | O_NOFOLLOW | O_NONBLOCK, &rights);
	if (fd < 0)
		return;
	if (watch->file_count == FILES_MAX)
		forget(watch, oldest);
	file = &watch->files[watch->file_count++];
	tail_open(&file->tail, fd, name, from_end);
	file->handle = observer_add(watch->observer, watch->collector, fd, NULL);
}

static void follow_all(struct watch *watch, const struct directory *directory)
{
	AUTO_CLOSEDIR DIR *entries = fdopendir(openat(directory->fd, ".", O_DIRECTORY | O_CLOEXEC));

	for (struct dirent *entry; entries && (entry = readdir(entries));)
		follow(watch, directory, entry->d_name, !watch->has_begun);
}

static void add_directory(struct watch *watch, const char *path, const char *glob, uid_t rights)
{
	AUTO_CLOSE int fd = open_watched(watch, AT_FDCWD, path, O_DIRECTORY, &rights);
	AUTO_FREE char *opened = xasprintf("/proc/self/fd/%d", fd);
	int descriptor, handle;

	if (fd < 0) {
		watch->error = fd;
		return;
	}
	descriptor = inotify_add_watch(watch->inotify, opened, IN_MODIFY | IN_CREATE | IN_MOVED_TO);
	for (size_t i = 0; i < watch->directories.count; i++)
		if (watch->directories.at[i].watch == descriptor &&
		    strcmp(watch->directories.at[i].glob, glob) == 0)
			return;
	handle =
		descriptor < 0 ? -errno : observer_add(watch->observer, watch->collector, fd, glob);
	if (handle < 0) {
		watch->error = handle;
		return;
	}
	follow_all(watch,
		   ARRAY_ADD(watch->directories, ((struct directory){descriptor, take_fd(&fd),
								     rights, xstrdup(glob)})));
}

static bool is_directory(const char *path)
{
	struct stat status;

	return stat(path, &status) == 0 && S_ISDIR(status.st_mode);
}

/* Something that a pattern names outright: a directory, or a link to a file somewhere else. */
static void add_named(struct watch *watch, const char *path)
{
	uid_t rights = OWN_RIGHTS;
	AUTO_CLOSE int fd = open_watched(watch, AT_FDCWD, path, O_PATH, &rights);
	AUTO_FREE char *opened = xasprintf("/proc/self/fd/%d", fd);
	AUTO_FREE char *real = fd < 0 ? NULL : realpath(opened, NULL);
	AUTO_FREE char *glob = real ? watch_escape(strrchr(real, '/') + 1) : NULL;

	if (real && is_directory(real))
		add_directory(watch, real, "*", rights);
	else if (real)
		add_directory(watch, dirname(real), glob, rights);
}

static bool refresh_pattern(struct watch *watch, const char *pattern)
{
	AUTO_FREE char *for_directory = xstrdup(pattern);
	AUTO_FREE char *for_name = xstrdup(pattern);
	const char *name = basename(for_name);
	bool found = false;
	glob_t paths;

	if (glob(dirname(for_directory), GLOB_NOSORT, NULL, &paths) == 0) {
		for (size_t i = 0; i < paths.gl_pathc; i++)
			if (is_directory(paths.gl_pathv[i]))
				add_directory(watch, paths.gl_pathv[i], name, OWN_RIGHTS);
		globfree(&paths);
		found = true;
	}
	if (glob_pattern_p(name, 1))
		return found;
	if (glob(pattern, GLOB_NOSORT, NULL, &paths) != 0)
		return false;
	for (size_t i = 0; i < paths.gl_pathc; i++)
		add_named(watch, paths.gl_pathv[i]);
	globfree(&paths);
	return true;
}

bool watch_refresh(struct watch *watch)
{
	bool complete = true;

	for (size_t i = 0; i < watch->patterns->count; i++)
		complete &= refresh_pattern(watch, watch->patterns->items[i]);
	return complete;
}

int watch_open(const struct strings *patterns, struct observer *observer, int collector,
	       struct watch **out)
{
	struct watch *watch = *out = xcalloc(1, sizeof(*watch));

	watch->patterns = patterns;
	watch->observer = observer;
	watch->collector = collector;
	watch->inotify = inotify_init1(IN_CLOEXEC | IN_NONBLOCK);
	if (watch->inotify < 0)
		return log_fail(-errno,
				"can't watch %s: %s; see the sysctl fs.inotify.max_user_instances",
				patterns->items[0], strerror(errno));
	watch_refresh(watch);
	watch->has_begun = true;
	if (watch->error < 0)
		return log_fail(watch->error, "can't watch %s: %s", patterns->items[0],
				watch->error == -EBUSY ? "another collector watches it"
						       : strerror(-watch->error));
	return 0;
}

void watch_close(struct watch *watch)
{
	if (!watch)
		return;
	for (size_t i = 0; i < watch->file_count; i++)
		tail_close(&watch->files[i].tail);
	for (size_t i = 0; i < watch->directories.count; i++) {
		close(watch->directories.at[i].fd);
		free(watch->directories.at[i].glob);
	}
	free(watch->directories.at);
	close_fd(&watch->inotify);
	free(watch);
}

static void read_files(struct watch *watch, tail_visit *visit, void *context)
{
	for (size_t i = 0; i < watch->file_count;) {
		struct file *file = &watch->files[i];

		if (!tail_read(&file->tail, visit, context) && file->tail.status.st_nlink == 0)
			forget(watch, file);
		else
			i++;
	}
}

void watch_read(struct watch *watch, tail_visit *visit, void *context)
{
	char events[8192] __attribute__((aligned(__alignof__(struct inotify_event))));
	const struct inotify_event *event;
	ssize_t size;

	/* The known files first: a rotated file's end comes before its successor's start. */
	read_files(watch, visit, context);
	for (int reads = 0;
	     reads < 256 && (size = read(watch->inotify, events, sizeof(events))) > 0; reads++) {
		for (ssize_t at = 0; at < size; at += (ssize_t)(sizeof(*event) + event->len)) {
			event = (const struct inotify_event *)(events + at);
			for (size_t i = 0; i < watch->directories.count; i++) {
				if (event->mask & IN_Q_OVERFLOW)
					follow_all(watch, &watch->directories.at[i]);
				else if (event->len && watch->directories.at[i].watch == event->wd)
					follow(watch, &watch->directories.at[i], event->name,
					       event->mask & IN_MODIFY);
			}
		}
	}
	read_files(watch, visit, context);
}

void watch_read_headers(struct watch *watch, tail_visit *visit, void *context)
{
	for (size_t i = 0; i < watch->file_count; i++)
		tail_read_header(&watch->files[i].tail, visit, context);
}
