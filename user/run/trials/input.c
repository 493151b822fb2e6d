#include "run/trials/input.h"

#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <libdeflate.h>
#include <poll.h>
#include <string.h>
#include <sys/ioctl.h>
#include <sys/stat.h>

#include "base/clock.h"
#include "base/file.h"
#include "base/log.h"
#include "base/memory.h"
#include "base/number.h"

/* ssh and many CI runners leave a pipe open and silent, and `yes` never ends. */
#define SILENCE_MS 2000
#define COPY_NS_MAX (30 * SECOND)
#define COPY_BYTES_MAX (256 << 20)
/* For a writer of a few lines to end. */
#define CLOSING_MS 200

/*
 * If a pipe already holds all of the input, returns a duplicate of it. The pipe stays unread, since
 * it may be the list of a loop around lockstep: ... | while read; do lockstep trials ...; done.
 */
static int duplicate_pipe(void)
{
	int size = fcntl(STDIN_FILENO, F_GETPIPE_SZ), held = 0, ends[2];

	if (size < 0 || poll(&(struct pollfd){.fd = STDIN_FILENO}, 1, CLOSING_MS) != 1 ||
	    ioctl(STDIN_FILENO, FIONREAD, &held) < 0 || pipe2(ends, O_CLOEXEC) < 0)
		return -1;
	fcntl(ends[1], F_SETPIPE_SZ, size);
	if (tee(STDIN_FILENO, ends[1], (size_t)size, SPLICE_F_NONBLOCK) != held)
		close_fd(&ends[0]);
	close(ends[1]);
	return ends[0];
}

static int copy(int from, int to, struct trial_input *input)
{
	int64_t until_ns = clock_now_ns() + COPY_NS_MAX;
	char bytes[1 << 16];

	while (input->end < COPY_BYTES_MAX && clock_now_ns() < until_ns &&
	       poll(&(struct pollfd){.fd = from, .events = POLLIN}, 1, SILENCE_MS) == 1) {
		ssize_t size = read(from, bytes, sizeof(bytes));
		int error = size < 0 ? -errno : file_write_all(to, bytes, (size_t)size);

		if (size == 0 || error < 0)
			return error;
		input->end += size;
	}
	input->is_unfinished = true;
	log_line("standard input has not ended, so each trial gets the %" PRId64
		 " bytes that have come; to save the wait, give a file or </dev/null",
		 (int64_t)input->end);
	return 0;
}

/* A descriptor that only reads, with a position of its own. */
static int reopen(int fd)
{
	AUTO_FREE char *path = xasprintf("/proc/self/fd/%d", fd);

	return open(path, O_RDONLY | O_CLOEXEC);
}

static int keep_copy(struct trial_input *input)
{
	AUTO_CLOSE int duplicate = duplicate_pipe();
	AUTO_CLOSE int file = file_create_temporary();
	int error = file < 0 ? file : copy(duplicate < 0 ? STDIN_FILENO : duplicate, file, input);

	/* Its writing must not fall into a trial, and the workload's user may open /dev/stdin. */
	if (error == 0 && ((input->end > 0 && fdatasync(file) < 0) || fchmod(file, 0444) < 0 ||
			   (input->file = reopen(file)) < 0))
		error = -errno;
	if (error < 0)
		log_line("can't keep a copy of standard input in %s: %s; give a file or </dev/null",
			 file_temporary_directory(), strerror(-error));
	return error;
}

int trial_input_open(struct trial_input *input)
{
	struct stat status;

	*input = (struct trial_input){.file = -1};
	if (fstat(STDIN_FILENO, &status) < 0)
		return 0;
	if (S_ISFIFO(status.st_mode) || S_ISSOCK(status.st_mode))
		return keep_copy(input);
	if (S_ISREG(status.st_mode) || S_ISBLK(status.st_mode)) {
		input->file = fcntl(STDIN_FILENO, F_DUPFD_CLOEXEC, 0);
		input->start = lseek(input->file, 0, SEEK_CUR);
		input->end = status.st_size;
	}
	return 0;
}

void trial_input_close(struct trial_input *input)
{
	if (input->file >= 0)
		lseek(input->file, input->start, SEEK_SET);
	close_fd(&input->file);
}

int64_t trial_input_size(const struct trial_input *input)
{
	if (input->end <= input->start)
		return 0;
	return input->is_unfinished ? INPUT_UNFINISHED : input->end - input->start;
}

char *trial_input_digest(const struct trial_input *input)
{
	off_t end = min64(input->end, input->start + COPY_BYTES_MAX);
	char bytes[1 << 16];
	uint32_t sum = 0;
	ssize_t size;

	for (off_t at = input->start;
	     at < end && (size = pread(input->file, bytes, sizeof(bytes), at)) > 0; at += size)
		sum = libdeflate_crc32(sum, bytes, (size_t)size);
	return xasprintf("%08" PRIx32, sum);
}

/* A server that the prepare command starts would go on moving a position that it shared. */
static int open_for(const struct trial_input *input, bool is_measured)
{
	int own;

	if (input->file < 0)
		return is_measured && isatty(STDIN_FILENO) ? open("/dev/null", O_RDONLY | O_CLOEXEC)
							   : -1;
	own = is_measured ? -1 : reopen(input->file);
	return own < 0 ? fcntl(input->file, F_DUPFD_CLOEXEC, 0) : own;
}

void trial_input_give(const struct trial_input *input, bool is_measured)
{
	AUTO_CLOSE int fd = open_for(input, is_measured);

	if (fd < 0)
		return;
	lseek(fd, input->start, SEEK_SET);
	dup2(fd, STDIN_FILENO);
}

bool trial_input_fell_short(const struct trial_input *input)
{
	int waiting = 0;

	return input->is_unfinished && lseek(input->file, 0, SEEK_CUR) >= input->end &&
	       ioctl(STDIN_FILENO, FIONREAD, &waiting) == 0 && waiting > 0;
}
