#include "run/relay.h"

#include <errno.h>
#include <fcntl.h>
#include <poll.h>
#include <pthread.h>
#include <signal.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <sys/stat.h>

#include "base/clock.h"
#include "base/file.h"
#include "base/log.h"
#include "base/memory.h"
#include "base/number.h"
#include "base/proc.h"
#include "run/stand_in.h"

#define CHUNK_BYTES 65536
/* What waits for a lockstep that is slow, or stopped. */
#define BACKLOG_BYTES (16 << 20)
/*
 * Storing a byte costs several times what passing it on does, and takes CPUs from the workload. So
 * while output floods in, lockstep is given a chunk only this often, and catches up afterwards.
 */
#define FLOOD_PAUSE_NS (4 * MS)
/* A child of the workload may keep its output open for good. */
#define FINISH_PATIENCE_MS 500
/* Linux tells nobody when a pty's modes change, so they are compared this often. */
#define MODES_EVERY_MS 50

enum {
	OUT,
	ERR,
	STREAMS
};

/* A ring. When it is full the oldest bytes go, since a benchmark prints its results last. */
struct backlog {
	pthread_mutex_t lock;
	pthread_cond_t has_news;
	char *data;
	int64_t taken, added; /* bytes, since it was last empty */
	bool has_ended;
	_Atomic int64_t arrived; /* bytes, since the latest chunk was given */
};

struct passing {
	struct stand_in streams[STREAMS];
	int copy;
	struct backlog backlog;
	struct relay_counts *counts;
};

static bool is_used(const void *context, int fd)
{
	const struct passing *passing = context;

	return fd == passing->streams[OUT].reader || fd == passing->streams[ERR].reader ||
	       fd == passing->copy;
}

static void keep_copy(struct passing *passing, const char *data, int64_t size)
{
	struct backlog *backlog = &passing->backlog;
	int64_t at, first, excess;

	pthread_mutex_lock(&backlog->lock);
	at = backlog->added % BACKLOG_BYTES;
	first = min64(size, BACKLOG_BYTES - at);
	memcpy(backlog->data + at, data, (size_t)first);
	memcpy(backlog->data, data + first, (size_t)(size - first));
	backlog->added += size;
	backlog->arrived += size;
	passing->counts->received += size;
	excess = max64(backlog->added - backlog->taken - BACKLOG_BYTES, 0);
	backlog->taken += excess;
	passing->counts->dropped += excess;
	pthread_mutex_unlock(&backlog->lock);
	pthread_cond_signal(&backlog->has_news);
}

/* Waits for bytes. Returns 0 at the end. */
static size_t take_copy(struct backlog *backlog, char *data)
{
	int64_t at, size;

	pthread_mutex_lock(&backlog->lock);
	while (backlog->taken == backlog->added && !backlog->has_ended)
		pthread_cond_wait(&backlog->has_news, &backlog->lock);
	at = backlog->taken % BACKLOG_BYTES;
	size = min64(min64(backlog->added - backlog->taken, BACKLOG_BYTES - at), CHUNK_BYTES);
	memcpy(data, backlog->data + at, (size_t)size);
	backlog->taken += size;
	/* Output that is taken as it comes then touches only the first pages. */
	if (backlog->taken == backlog->added)
		backlog->taken = backlog->added = 0;
	pthread_mutex_unlock(&backlog->lock);
	return (size_t)size;
}

/* A thread of its own, so that the workload's output never waits for a write to lockstep. */
static void *give_copies(void *context)
{
	struct passing *passing = context;
	char data[CHUNK_BYTES];

	for (size_t size; (size = take_copy(&passing->backlog, data)) > 0;) {
		file_write_all(passing->copy, data, size);
		passing->counts->given += (int64_t)size;
		if (atomic_exchange(&passing->backlog.arrived, 0) > CHUNK_BYTES)
			clock_sleep(FLOOD_PAUSE_NS);
	}
	return NULL;
}

/* The destination may have been made non-blocking by whoever shares it. */
static int write_out(int fd, const char *data, ssize_t size)
{
	while (size > 0) {
		ssize_t written = write(fd, data, (size_t)size);

		if (written < 0 && errno != EAGAIN)
			return errno;
		if (written < 0)
			poll(&(struct pollfd){.fd = fd, .events = POLLOUT}, 1, -1);
		data += max64(written, 0);
		size -= max64(written, 0);
	}
	return 0;
}

/*
 * If the reader or the terminal has gone, the workload's next write fails as it would without the
 * relay. Any other error can't be handed to it, and closing its pipe would kill it with SIGPIPE.
 */
static void pass_on(struct passing *passing, struct stand_in *stream)
{
	char data[CHUNK_BYTES];
	long size = stand_in_read(stream, data, sizeof(data));
	int error;

	if (size > 0)
		keep_copy(passing, data, size);
	error = write_out(stream->real, data, size);
	if (size < 0 || error == EPIPE || error == ECONNRESET || (error && stream->is_terminal))
		close_fd(&stream->reader);
	else if (error && !atomic_exchange(&passing->counts->has_failed, true))
		log_line("can't write the workload's output: %s", strerror(error));
}

/* Returns false once nothing can write to the relay. */
static bool take_turn(struct passing *passing)
{
	struct pollfd ready[2 * STREAMS], *inputs = ready, *outputs = ready + STREAMS;
	bool is_open = false, has_terminal = false;

	for (int i = OUT; i < STREAMS; i++) {
		const struct stand_in *stream = &passing->streams[i];

		inputs[i] = (struct pollfd){.fd = stream->reader, .events = POLLIN};
		outputs[i] = (struct pollfd){.fd = stream->reader < 0 ? -1 : stream->real};
		is_open |= stream->reader >= 0;
		has_terminal |= stream->reader >= 0 && stream->is_terminal;
	}
	if (!is_open || poll(ready, COUNT_OF(ready), has_terminal ? MODES_EVERY_MS : -1) < 0)
		return is_open;
	for (int i = OUT; i < STREAMS; i++) {
		if (inputs[i].revents)
			pass_on(passing, &passing->streams[i]);
		else if (outputs[i].revents)
			close_fd(&passing->streams[i].reader);
		else
			stand_in_match_modes(&passing->streams[i]);
	}
	return true;
}

static const struct passing *resized;

static void follow_size(int number)
{
	int saved = errno;

	(void)number;
	for (int i = OUT; i < STREAMS; i++)
		stand_in_match_size(&resized->streams[i]);
	errno = saved;
}

static void __attribute__((noreturn)) serve(struct passing *passing)
{
	pthread_t copier;
	bool has_copier;
	sigset_t blocked;

	prctl(PR_SET_NAME, "lstep-relay");
	proc_close_fds(is_used, passing);
	close(STDIN_FILENO);
	/* Ctrl-C is for the workload, whose last words must still arrive. */
	sigfillset(&blocked);
	sigprocmask(SIG_SETMASK, &blocked, NULL);
	passing->backlog = (struct backlog){PTHREAD_MUTEX_INITIALIZER, PTHREAD_COND_INITIALIZER,
					    .data = xcalloc(BACKLOG_BYTES, 1)};
	has_copier = pthread_create(&copier, NULL, give_copies, passing) == 0;
	resized = passing;
	sigaction(SIGWINCH, &(struct sigaction){.sa_handler = follow_size, .sa_flags = SA_RESTART},
		  NULL);
	sigdelset(&blocked, SIGWINCH);
	pthread_sigmask(SIG_SETMASK, &blocked, NULL);
	while (take_turn(passing))
		continue;
	pthread_mutex_lock(&passing->backlog.lock);
	passing->backlog.has_ended = true;
	pthread_mutex_unlock(&passing->backlog.lock);
	pthread_cond_signal(&passing->backlog.has_news);
	if (has_copier)
		pthread_join(copier, NULL);
	passing->counts->dropped += passing->backlog.added - passing->backlog.taken;
	_exit(0);
}

/* If both streams go to one place, they share one stand-in, which keeps their order. */
static int open_inputs(struct relay *relay, struct passing *passing)
{
	int error = stand_in_open(&passing->streams[OUT], STDOUT_FILENO, &relay->inputs[OUT]);
	struct stat out, err;

	if (error < 0)
		return error;
	if (fstat(STDOUT_FILENO, &out) < 0 || fstat(STDERR_FILENO, &err) < 0 ||
	    out.st_dev != err.st_dev || out.st_ino != err.st_ino)
		return stand_in_open(&passing->streams[ERR], STDERR_FILENO, &relay->inputs[ERR]);
	relay->inputs[ERR] = fcntl(relay->inputs[OUT], F_DUPFD_CLOEXEC, 0);
	return relay->inputs[ERR] < 0 ? -errno : 0;
}

int relay_start(struct relay *relay, int copy)
{
	struct passing passing = {.streams = {{.reader = -1}, {.reader = -1}}, .copy = copy};
	void *shared = mmap(NULL, sizeof(*relay->counts), PROT_READ | PROT_WRITE,
			    MAP_SHARED | MAP_ANONYMOUS, -1, 0);
	int error = shared == MAP_FAILED ? -errno : open_inputs(relay, &passing);
	pid_t pid = -1;

	if (error == 0) {
		passing.counts = relay->counts = shared;
		pid = fork();
		error = pid < 0 ? -errno : 0;
	}
	if (pid == 0)
		serve(&passing);
	close_fd(&passing.streams[OUT].reader);
	close_fd(&passing.streams[ERR].reader);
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

void relay_free(struct relay *relay)
{
	if (relay->counts)
		munmap(relay->counts, sizeof(*relay->counts));
}

static bool ends_soon(const struct relay *relay)
{
	return poll(&(struct pollfd){.fd = relay->done, .events = POLLIN}, 1, FINISH_PATIENCE_MS) >
	       0;
}

/* The workload's last lines are at the end of it, and on a busy machine it takes seconds. */
static void await_backlog(const struct relay *relay)
{
	const struct relay_counts *counts = relay->counts;
	int64_t received = counts->received, given = -1;

	while (counts->given > given && (given = counts->given) + counts->dropped < received &&
	       !ends_soon(relay))
		continue;
}

bool relay_finish(struct relay *relay)
{
	relay_close_inputs(relay);
	if (relay->done >= 0 && !ends_soon(relay))
		await_backlog(relay);
	close_fd(&relay->done);
	return !relay->counts || !relay->counts->has_failed;
}
