/* Runs a command for each sample. It is forked ahead, and waits on an eventfd before its exec. */
#include <errno.h>
#include <poll.h>
#include <string.h>
#include <sys/eventfd.h>
#include <sys/prctl.h>

#include "base/log.h"
#include "control/drive/drive.h"

static int open_starter(struct drive *drive)
{
	drive->launch_fd = eventfd(0, EFD_CLOEXEC);
	if (drive->launch_fd < 0)
		return log_fail(-errno, "can't prepare the poll %s: %s; see ulimit -n", drive->name,
				strerror(errno));
	return 0;
}

/* Clears a start that was meant for a poll that died, so that it doesn't set off the next one. */
static int clear_starter(struct drive *drive)
{
	eventfd_t ignored;

	if (poll(&(struct pollfd){.fd = drive->launch_fd, .events = POLLIN}, 1, 0) > 0)
		eventfd_read(drive->launch_fd, &ignored);
	return 0;
}

static bool is_starter(const void *drive, int fd)
{
	return fd == ((const struct drive *)drive)->launch_fd;
}

/* The exec would close these too, but that happens after the release and would add to the lag. */
static int close_other_fds(struct drive *drive)
{
	proc_close_fds(is_starter, drive);
	return 0;
}

static void await_release(struct drive *drive)
{
	eventfd_t ignored;

	prctl(PR_SET_NAME, "lstep-poll");
	while (eventfd_read(drive->launch_fd, &ignored) < 0 && errno == EINTR)
		;
}

static int release(struct drive *drive)
{
	return eventfd_write(drive->launch_fd, 1) < 0 ? -errno : 0;
}

const struct drive_ops drive_poll = {
	.traits = {DRIVE_POLL, .must_park = true, .ends_by_exiting = true},
	.participle = "polled",
	.open = open_starter,
	.before_fork = clear_starter,
	.in_child = close_other_fds,
	.before_exec = await_release,
	.release = release,
};
