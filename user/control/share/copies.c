#include "control/share/copies.h"

#include <errno.h>
#include <fcntl.h>
#include <pthread.h>
#include <sched.h>
#include <string.h>
#include <sys/mount.h>
#include <sys/stat.h>

#include "base/memory.h"
#include "control/observe/observer.h"

/* The tmpfs must be mounted somewhere until its files are bound, and every system has /dev. */
#define STAGE "/dev"

struct copy {
	const struct shared_file *of;
	int fd;
	size_t size;
	char *bytes; /* in place of the descriptor; or NULL */
};

struct copies {
	ARRAY_MEMBERS(struct copy);
	unsigned kinds;
	int directory;
	int namespace;
	/*
	 * The root and working directories in the namespace. setns() resets both, which would
	 * escape a chroot.
	 */
	int root;
	int working_directory;
};

struct making {
	struct copies *copies;
	const struct share *share;
	unsigned kinds;
	const struct mount_needs *needs;
	struct buffer *why;
	int error;
};

static int fail(struct buffer *why, const char *what)
{
	int error = -errno;

	buffer_printf(why, "lockstep can't %s (%s)", what, strerror(-error));
	return error;
}

static int bind_copy(struct copies *copies, const struct shared_file *file, struct buffer *why)
{
	AUTO_FREE char *path =
		xasprintf(STAGE "/%c%zu", observer_copy_initial(file->kind), copies->count);
	int fd = open(path, O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, 0);

	if (fd < 0)
		return fail(why, "create a copy");
	ARRAY_ADD(*copies, {file, fd, 0, NULL});
	if (fchmod(fd, 0444) < 0 || mount(path, file->path, NULL, MS_BIND, NULL) < 0)
		return fail(why, "bind a copy over a counter file");
	copies->kinds |= file->kind;
	return 0;
}

static int make_namespace(const struct making *making)
{
	struct copies *copies = making->copies;
	int error;

	if (unshare(CLONE_NEWNS) < 0)
		return fail(making->why, "make a mount namespace");
	error = mounts_follow_host(making->needs, making->why);
	if (error < 0)
		return error;
	if (mount("lockstep", STAGE, "tmpfs", MS_NOSUID | MS_NODEV | MS_NOEXEC | MS_NOATIME,
		  "mode=755") < 0)
		return fail(making->why, "mount a tmpfs");
	ARRAY_EACH (file, making->share->files)
		if (error == 0 && file->kind & making->kinds)
			error = bind_copy(copies, file, making->why);
	if (error < 0)
		return error;
	copies->directory = open(STAGE, O_RDONLY | O_DIRECTORY | O_CLOEXEC);
	if (copies->directory < 0 || umount2(STAGE, MNT_DETACH) < 0)
		return fail(making->why, "put the tmpfs away");
	copies->namespace = open("/proc/thread-self/ns/mnt", O_RDONLY | O_CLOEXEC);
	copies->root = open("/", O_PATH | O_CLOEXEC);
	copies->working_directory = open(".", O_PATH | O_CLOEXEC);
	if (copies->namespace < 0 || copies->root < 0 || copies->working_directory < 0)
		return fail(making->why, "keep the mount namespace");
	/*
	 * Every launch will enter the namespace with this thread's capabilities, so try that now.
	 */
	return copies_enter(copies) < 0 ? fail(making->why, "enter the mount namespace") : 0;
}

/* Runs in a thread, which can have its own mount namespace and still share our descriptors. */
static void *make(void *context)
{
	struct making *making = context;

	making->error = make_namespace(making);
	return NULL;
}

static struct copies *allocate(void)
{
	struct copies *copies = xcalloc(1, sizeof(*copies));

	copies->directory = copies->namespace = copies->root = copies->working_directory = -1;
	return copies;
}

struct copies *copies_new_in_memory(const struct share *share, unsigned kinds)
{
	struct copies *copies = allocate();

	copies->kinds = kinds & share->kinds;
	ARRAY_EACH (file, share->files)
		if (file->kind & kinds)
			ARRAY_ADD(*copies, {file, -1, 0, xreallocarray(NULL, file->room, 1)});
	return copies;
}

struct copies *copies_new(const struct share *share, unsigned kinds,
			  const struct mount_needs *needs, struct buffer *why)
{
	struct copies *copies = allocate();
	struct making making = {copies, share, kinds, needs, why, -ENOENT};
	pthread_t thread;

	if (geteuid() != 0)
		buffer_add_text(why, "a mount namespace needs root");
	else if (!(share->kinds & kinds) || kinds & ~share->kinds & (COUNTER_STAT | COUNTER_UPTIME))
		buffer_add_text(why, "the files in /proc are not the kernel's own here");
	else if ((errno = pthread_create(&thread, NULL, make, &making)) != 0)
		fail(why, "start a thread");
	else
		pthread_join(thread, NULL);
	if (making.error == 0 && copies_refresh(copies) < 0)
		making.error = fail(why, "write a copy");
	if (making.error == 0)
		return copies;
	copies_free(copies);
	return NULL;
}

void copies_free(struct copies *copies)
{
	if (!copies)
		return;
	ARRAY_EACH (copy, *copies) {
		close_fd(&copy->fd);
		free(copy->bytes);
	}
	close_fd(&copies->directory);
	close_fd(&copies->namespace);
	close_fd(&copies->root);
	close_fd(&copies->working_directory);
	free(copies->at);
	free(copies);
}

unsigned copies_kinds(const struct copies *copies)
{
	return copies ? copies->kinds : 0;
}

int copies_directory(const struct copies *copies)
{
	return copies->directory;
}

bool copies_need_fd(const struct copies *copies, int fd)
{
	return copies &&
	       (fd == copies->namespace || fd == copies->root || fd == copies->working_directory);
}

bool copies_add_bytes(const struct copies *copies, const char *path, struct buffer *out)
{
	for (size_t i = 0; copies && i < copies->count; i++) {
		if (strcmp(copies->at[i].of->path, path) == 0) {
			buffer_add(out, copies->at[i].bytes, copies->at[i].size);
			return true;
		}
	}
	return false;
}

int copies_enter(const struct copies *copies)
{
	if (setns(copies->namespace, CLONE_NEWNS) < 0 || fchdir(copies->root) < 0 ||
	    chroot(".") < 0 || fchdir(copies->working_directory) < 0)
		return -errno;
	return 0;
}

int copies_refresh(struct copies *copies)
{
	ARRAY_EACH (copy, *copies) {
		const struct shared_file *file = copy->of;

		errno = ENOSPC;
		if (copy->bytes)
			memcpy(copy->bytes, file->bytes, file->size);
		else if (pwrite(copy->fd, file->bytes, file->size, 0) != (ssize_t)file->size ||
			 (file->size < copy->size && ftruncate(copy->fd, (off_t)file->size) < 0))
			return -errno;
		copy->size = file->size;
	}
	return 0;
}
