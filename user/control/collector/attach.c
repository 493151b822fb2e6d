#include "control/collector/attach.h"

#include <errno.h>
#include <fcntl.h>
#include <string.h>
#include <sys/stat.h>

#include "base/file.h"
#include "base/log.h"
#include "base/memory.h"
#include "base/proc.h"
#include "base/text.h"
#include "control/collector/watch.h"

int attach_read_argv(pid_t pid, struct strings *argv)
{
	AUTO_FREE char *path = xasprintf("/proc/%d/cmdline", pid);
	AUTO_BUFFER struct buffer line = {0};
	int error = file_read(AT_FDCWD, path, 4 << 20, &line);

	for (size_t at = 0; error == 0 && at < line.size && at < 65536;
	     at += strlen(line.data + at) + 1)
		strings_adopt(argv, xstrndup(line.data + at, 4096));
	return error;
}

static bool is_ancestor(pid_t pid)
{
	struct proc_stat stat = {.parent = getpid()};

	while (stat.parent > 0 && stat.parent != pid)
		if (proc_stat(stat.parent, &stat) < 0)
			return false;
	return stat.parent == pid;
}

static const char *why_not_holdable(pid_t pid, int pidfd)
{
	struct proc_stat stat;

	if (pidfd < 0 || proc_stat(pid, &stat) < 0 || stat.state == 'Z')
		return "there is no such process";
	if (stat.is_kernel_thread)
		return "it is a kernel thread";
	if (pid == 1 || is_ancestor(pid))
		return "lockstep itself runs under it";
	if (stat.state == 'T' || stat.state == 't')
		return "something else has stopped it";
	return proc_signal(pidfd, 0) < 0 ? "it is another user's; run as root with sudo" : NULL;
}

static bool is_own_output(const struct stat *file)
{
	for (int fd = STDOUT_FILENO; fd <= STDERR_FILENO; fd++) {
		struct stat own;

		if (fstat(fd, &own) == 0 && own.st_dev == file->st_dev &&
		    own.st_ino == file->st_ino)
			return true;
	}
	return false;
}

static int find_output(struct attachment *attachment, struct collector_spec *spec)
{
	bool on_stderr = spec->preset && spec->preset->samples_on_stderr;
	AUTO_FREE char *link =
		xasprintf("/proc/%d/fd/%d", spec->pid, on_stderr ? STDERR_FILENO : STDOUT_FILENO);
	AUTO_FREE char *path = realpath(link, NULL);
	struct stat file, descriptor;

	if (stat(link, &file) < 0 || lstat(link, &descriptor) < 0)
		return log_fail(
			-errno,
			"%s: can't see where process %d writes: %s; name its file with watch",
			spec->name, spec->pid, strerror(errno));
	/* Anyone can hold a file open with O_PATH, so require that it is open for writing. */
	if (!(descriptor.st_mode & S_IWUSR))
		return log_fail(-EINVAL,
				"%s: the output of process %d is not open for writing; name its "
				"file with watch",
				spec->name, spec->pid);
	if (is_own_output(&file))
		return log_fail(
			-EINVAL,
			"%s: process %d writes where lockstep does, so their writes can't be "
			"told apart; send its output to a file",
			spec->name, spec->pid);
	if (S_ISREG(file.st_mode) && path) {
		strings_adopt(&spec->watch, watch_escape(path));
		return 0;
	}
	if (!S_ISFIFO(file.st_mode) &&
	    !(path && (text_starts_with(path, "/dev/pts/") || text_starts_with(path, "/dev/tty"))))
		return log_fail(
			-EINVAL,
			"%s: process %d writes to %s, where its samples can't be seen; name "
			"the file that it writes with watch",
			spec->name, spec->pid, path ? path : "a socket or a deleted file");
	attachment->output = open(link, O_PATH | O_CLOEXEC);
	if (attachment->output < 0)
		return log_fail(-errno, "%s: can't open %s: %s", spec->name, link, strerror(errno));
	log_line("%s writes to a pipe or a terminal, so it is aligned but its output is not "
		 "recorded",
		 spec->name);
	return 0;
}

int attach_open(struct attachment *attachment, struct collector_spec *spec)
{
	const char *reason;

	*attachment = (struct attachment){.pidfd = proc_pidfd(spec->pid), .output = -1};
	reason = why_not_holdable(spec->pid, attachment->pidfd);
	if (reason)
		return log_fail(-EINVAL, "%s: can't attach to pid %d: %s", spec->name, spec->pid,
				reason);
	return spec->watch.count > 0 ? 0 : find_output(attachment, spec);
}

void attach_close(struct attachment *attachment)
{
	close_fd(&attachment->pidfd);
	close_fd(&attachment->output);
}
