#include "profile/roots.h"

#include <fcntl.h>
#include <linux/openat2.h>
#include <sys/syscall.h>

#include "base/memory.h"

/* The path is a stranger's, so its links must not lead out of that root, nor open a device. */
static int find_under(pid_t pid, const char *path)
{
	struct open_how how = {.flags = O_PATH | O_CLOEXEC,
			       .resolve = RESOLVE_IN_ROOT | RESOLVE_NO_MAGICLINKS};
	AUTO_FREE char *name = pid ? xasprintf("/proc/%d/root", pid) : xstrdup("/");
	AUTO_CLOSE int root = open(name, O_PATH | O_DIRECTORY | O_CLOEXEC);

	return root < 0 ? -1 : (int)syscall(SYS_openat2, root, path, &how, sizeof(how));
}

int roots_find(const struct relatives *relatives, const char *path, file_test *test,
	       const void *context, struct stat *status)
{
	for (size_t i = 0; i <= RELATIVES_MAX; i++) {
		pid_t pid = i < RELATIVES_MAX ? relatives->pids[i] : 0;
		AUTO_CLOSE int fd = find_under(pid, path);

		if (fd >= 0 && fstat(fd, status) == 0 && S_ISREG(status->st_mode) &&
		    (!test || test(context, fd, status)))
			return take_fd(&fd);
		if (!pid)
			break;
	}
	return -1;
}

int roots_open(int fd)
{
	AUTO_FREE char *name = xasprintf("/proc/self/fd/%d", fd);
	int readable = fd < 0 ? -1 : open(name, O_RDONLY | O_NONBLOCK | O_CLOEXEC);

	close_fd(&fd);
	return readable;
}
