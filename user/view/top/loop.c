#include "view/top/loop.h"

#include <curses.h>
#include <fcntl.h>
#include <poll.h>
#include <signal.h>
#include <string.h>
#include <sys/mman.h>

#include "base/clock.h"
#include "base/file.h"
#include "base/memory.h"
#include "base/number.h"

#define FRAME_NS (100 * MS)
#define READ_NS (50 * MS)
/*
 * Rest this many times as long as a frame took to draw, to bound the load on the measured machine.
 */
#define REST_FACTOR 4
#define KEYS_A_TURN 256

/* Standard error, while the screen is in use. */
struct aside {
	int saved;
	int log;
	off_t shown;
};

static volatile sig_atomic_t is_stopped;

static void stop(int signal)
{
	(void)signal;
	is_stopped = true;
}

static void set_aside(struct aside *aside)
{
	*aside = (struct aside){fcntl(STDERR_FILENO, F_DUPFD_CLOEXEC, 0),
				memfd_create("log", MFD_CLOEXEC), 0};
	if (aside->saved >= 0 && aside->log >= 0)
		dup2(aside->log, STDERR_FILENO);
}

static bool show_logged(struct aside *aside, struct buffer *message)
{
	char text[1024];
	ssize_t got = pread(aside->log, text, sizeof(text) - 1, aside->shown);

	if (got <= 0)
		return false;
	aside->shown += got;
	text[got] = '\0';
	buffer_resize(message, 0);
	buffer_add(message, text, strcspn(text, "\n"));
	return true;
}

static void put_back(struct aside *aside)
{
	char text[4096];
	ssize_t got;

	dup2(aside->saved, STDERR_FILENO);
	for (off_t at = 0; (got = pread(aside->log, text, sizeof(text), at)) > 0; at += got)
		file_write_all(STDERR_FILENO, text, (size_t)got);
	close_fd(&aside->saved);
	close_fd(&aside->log);
}

/* Returns whether there were any. A view acts on some keys as it draws, so it draws after each. */
static bool take_keys(struct session *session)
{
	int count = 0;

	for (int key; count < KEYS_A_TURN && (key = getch()) != ERR; count++) {
		session_press(session, key);
		if (session->choices.wants_toggle)
			session_draw(session);
	}
	return count > 0;
}

/* Signals are unblocked only here, so that none slips in between the last check and the wait. */
static void await(struct session *session, int64_t deadline_ns, const sigset_t *usual)
{
	const struct monitor *monitor = &session->monitor;
	bool is_waiting = monitor->status == SOURCE_NOT_YET;
	struct pollfd ready[] = {{STDIN_FILENO, POLLIN, 0},
				 {is_waiting ? source_status(monitor->source).fd : -1, POLLIN, 0}};
	struct timespec timeout;

	if (is_waiting)
		deadline_ns = min64(deadline_ns, source_status(monitor->source).deadline_ns);
	if (monitor->status == SOURCE_EVENT)
		deadline_ns = 0;
	timeout = clock_timespec(max64(deadline_ns - clock_now_ns(), 0));
	ppoll(ready, COUNT_OF(ready), deadline_ns == NEVER ? NULL : &timeout, usual);
	session->is_over |= is_stopped || (ready[0].revents & (POLLHUP | POLLERR | POLLNVAL));
}

static void loop(struct session *session, struct aside *aside, const sigset_t *usual)
{
	int64_t next_frame_ns = 0;
	bool is_stale = true;

	while (!session->is_over) {
		bool has_keys = take_keys(session);
		int64_t now_ns;

		is_stale |= monitor_read(&session->monitor, clock_now_ns() + READ_NS);
		is_stale |= show_logged(aside, &session->message);
		now_ns = clock_now_ns();
		if (has_keys || (is_stale && now_ns >= next_frame_ns)) {
			session_draw(session);
			next_frame_ns =
				now_ns + max64(FRAME_NS, REST_FACTOR * (clock_now_ns() - now_ns));
			is_stale = false;
		}
		/* ncurses may hold more keys, which poll() does not see. */
		if (!session->is_over)
			await(session, has_keys ? 0 : is_stale ? next_frame_ns : NEVER, usual);
	}
}

int top_run(struct session *session)
{
	static const int signals[] = {SIGINT, SIGTERM, SIGHUP, SIGWINCH};
	sigset_t held, usual;
	struct aside aside;
	int error;

	sigemptyset(&held);
	for (size_t i = 0; i < COUNT_OF(signals); i++) {
		sigaddset(&held, signals[i]);
		if (signals[i] != SIGWINCH)
			sigaction(signals[i], &(struct sigaction){.sa_handler = stop}, NULL);
	}
	error = screen_open();
	if (error < 0)
		return error;
	sigprocmask(SIG_BLOCK, &held, &usual);
	set_aside(&aside);
	loop(session, &aside, &usual);
	screen_close();
	put_back(&aside);
	sigprocmask(SIG_SETMASK, &usual, NULL);
	return 0;
}
