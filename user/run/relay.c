#include "run/relay.h"

#include <errno.h>
#include <fcntl.h>
#include <poll.h>
#include <pty.h>
#include <signal.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <sys/stat.h>
#include <sys/wait.h>

#include "base/buffer.h"
#include "base/log.h"
#include "base/memory.h"
#include "base/number.h"
#include "base/proc.h"

#define CHUNK_BYTES 65536
/* What waits for a lockstep that is slow, or stopped. */
#define BACKLOG_BYTES_MAX (16 << 20)
/* A child of the workload may keep its output open for good. */
#define FINISH_PATIENCE_MS 500

enum {
	OUT,
	ERR,
	COPY,
	SOURCES
};

struct passing {
	struct pollfd sources[SOURCES];
	int copy;
	struct buffer backlog;
	_Atomic int64_t *dropped;
};

static bool is_used(const void *context, int fd)
{
	const struct passing *passing = context;

	return fd == passing->sources[OUT].fd || fd == passing->sources[ERR].fd ||
	       fd == passing->copy;
}

/* The destination may have been made non-blocking by whoever shares it. */
static bool write_out(int fd, const char *data, ssize_t size)
{
	while (size > 0) {
		ssize_t written = write(fd, data, (size_t)size);

		if (written < 0 && errno != EAGAIN)
			return false;
		if (written < 0)
			poll(&(struct pollfd){.fd = fd, .events = POLLOUT}, 1, -1);
		data += max64(written, 0);
		size -= max64(written, 0);
	}
	return true;
}

/* If the destination has gone, the workload's own write fails, as it would without the relay. */
static void pass_on(struct passing *passing, int source)
{
	char data[CHUNK_BYTES];
	ssize_t got = read(passing->sources[source].fd, data, sizeof(data));

	if (got > 0 && passing->backlog.size < BACKLOG_BYTES_MAX)
		buffer_add(&passing->backlog, data, (size_t)got);
	else if (got > 0)
		*passing->dropped += got;
	if (got <= 0 || !write_out(STDOUT_FILENO + source, data, got))
		close_fd(&passing->sources[source].fd);
}

static void give_copy(struct passing *passing)
{
	ssize_t written = write(passing->copy, passing->backlog.data, passing->backlog.size);

	if (written > 0 || errno != EAGAIN)
		buffer_consume(&passing->backlog,
			       written > 0 ? (size_t)written : passing->backlog.size);
}

/* The window's size is passed on when the terminal's signal says that it has changed. */
static struct passing *resized;

static void follow_size(int number)
{
	int saved = errno;
	struct winsize size;

	(void)number;
	for (int source = OUT; source <= ERR; source++)
		if (ioctl(STDOUT_FILENO + source, TIOCGWINSZ, &size) == 0)
			ioctl(resized->sources[source].fd, TIOCSWINSZ, &size);
	errno = saved;
}

static void __attribute__((noreturn)) serve(struct passing *passing)
{
	sigset_t blocked;

	prctl(PR_SET_NAME, "lstep-relay");
	proc_close_fds(is_used, passing);
	close(STDIN_FILENO);
	/* Ctrl-C is for the workload, whose last words must still arrive. */
	sigfillset(&blocked);
	sigdelset(&blocked, SIGWINCH);
	resized = passing;
	sigaction(SIGWINCH, &(struct sigaction){.sa_handler = follow_size, .sa_flags = SA_RESTART},
		  NULL);
	sigprocmask(SIG_SETMASK, &blocked, NULL);
	fcntl(passing->copy, F_SETFL, O_NONBLOCK);
	while (passing->sources[OUT].fd >= 0 || passing->sources[ERR].fd >= 0 ||
	       passing->backlog.size > 0) {
		passing->sources[COPY] =
			(struct pollfd){passing->backlog.size > 0 ? passing->copy : -1, POLLOUT, 0};
		if (poll(passing->sources, SOURCES, -1) < 0)
			continue;
		for (int source = OUT; source <= ERR; source++)
			if (passing->sources[source].revents)
				pass_on(passing, source);
		if (passing->backlog.size > 0)
			give_copy(passing);
	}
	_exit(0);
}

/*
 * Opens a pty if the real output is a terminal, so that the workload prints as usual; otherwise a
 * pipe.
 */
static int open_stand_in(int real, int *reader, int *writer)
{
	struct winsize size = {0};
	struct termios modes;
	int ends[2];

	if (tcgetattr(real, &modes) == 0) {
		/* The real terminal will turn newlines into CRLF, so this one must not. */
		modes.c_oflag &= ~(tcflag_t)OPOST;
		ioctl(real, TIOCGWINSZ, &size);
		if (openpty(&ends[0], &ends[1], NULL, &modes, &size) < 0)
			return -errno;
		fcntl(ends[0], F_SETFD, FD_CLOEXEC);
		fcntl(ends[1], F_SETFD, FD_CLOEXEC);
	} else if (pipe2(ends, O_CLOEXEC) < 0) {
		return -errno;
	}
	*reader = ends[0];
	*writer = ends[1];
	/* A script may open /dev/stdout anew, as another user. */
	fchmod(*writer, 0622);
	return 0;
}

/* If both streams go to one place, they share one stand-in, which keeps their order. */
static int open_inputs(struct relay *relay, struct passing *passing)
{
	int error = open_stand_in(STDOUT_FILENO, &passing->sources[OUT].fd, &relay->inputs[OUT]);
	struct stat out, err;

	if (error < 0)
		return error;
	if (fstat(STDOUT_FILENO, &out) < 0 || fstat(STDERR_FILENO, &err) < 0 ||
	    out.st_dev != err.st_dev || out.st_ino != err.st_ino)
		return open_stand_in(STDERR_FILENO, &passing->sources[ERR].fd, &relay->inputs[ERR]);
	relay->inputs[ERR] = fcntl(relay->inputs[OUT], F_DUPFD_CLOEXEC, 0);
	return relay->inputs[ERR] < 0 ? -errno : 0;
}

int relay_start(struct relay *relay, int copy)
{
	struct passing passing = {.sources = {{-1, POLLIN, 0}, {-1, POLLIN, 0}}, .copy = copy};
	void *shared = mmap(NULL, sizeof(*relay->dropped), PROT_READ | PROT_WRITE,
			    MAP_SHARED | MAP_ANONYMOUS, -1, 0);
	int error = shared == MAP_FAILED ? -errno : open_inputs(relay, &passing);
	pid_t pid = -1;

	if (error == 0) {
		passing.dropped = relay->dropped = shared;
		pid = fork();
		error = pid < 0 ? -errno : 0;
	}
	if (pid == 0)
		serve(&passing);
	close_fd(&passing.sources[OUT].fd);
	close_fd(&passing.sources[ERR].fd);
	if (error < 0)
		return log_fail(error, "can't capture the workload's output: %s", strerror(-error));
	relay->pid = pid;
	relay->done = proc_pidfd(pid);
	return 0;
}

void relay_close_inputs(struct relay *relay)
{
	close_fd(&relay->inputs[OUT]);
	close_fd(&relay->inputs[ERR]);
}

void relay_finish(struct relay *relay)
{
	relay_close_inputs(relay);
	if (relay->done >= 0)
		poll(&(struct pollfd){.fd = relay->done, .events = POLLIN}, 1, FINISH_PATIENCE_MS);
	close_fd(&relay->done);
}
