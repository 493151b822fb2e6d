/*
 * Catches a collector's long sleep through seccomp, and ends it on request. The filter can't be
 * removed, and once its listener is closed, every such sleep fails at once.
 */
#include <errno.h>
#include <linux/seccomp.h>
#include <poll.h>
#include <seccomp.h>
#include <signal.h>
#include <string.h>
#include <sys/ioctl.h>
#include <sys/socket.h>
#include <sys/syscall.h>
#include <sys/uio.h>
#include <sys/wait.h>
#include <unistd.h>

#include "base/clock.h"
#include "base/fdpass.h"
#include "base/log.h"
#include "base/number.h"
#include "control/drive/drive.h"

/* The level of libseccomp's API at which the kernel can notify. */
#define API_WITH_NOTIFY 5
#define ALWAYS (-1)

/* Older headers lack these. */
#ifndef SECCOMP_IOCTL_NOTIF_RECV
#define SECCOMP_IOCTL_NOTIF_RECV _IOWR('!', 0, struct seccomp_notif)
#define SECCOMP_IOCTL_NOTIF_SEND _IOWR('!', 1, struct seccomp_notif_resp)
#endif
#ifndef SECCOMP_USER_NOTIF_FLAG_CONTINUE
#define SECCOMP_USER_NOTIF_FLAG_CONTINUE 1
#endif

struct gate {
	int handover[2]; /* on which the child passes its listener to the guardian */
	bool parked;
	uint64_t call; /* the notification of the sleep that is waiting */
};

enum timeout_form {
	AS_TIMESPEC,
	AS_TIMEVAL,
	AS_MILLISECONDS
};

/* select and poll count as sleeps only when they have no descriptors to wait for. */
static const struct sleep_call {
	int number;
	int count_argument; /* which must be zero, or ALWAYS */
	int timeout_argument;
	enum timeout_form form;
} sleep_calls[] = {
	{SYS_nanosleep, ALWAYS, 0, AS_TIMESPEC}, {SYS_clock_nanosleep, ALWAYS, 2, AS_TIMESPEC},
	{SYS_pselect6, 0, 4, AS_TIMESPEC},       {SYS_ppoll, 1, 2, AS_TIMESPEC},
#ifdef SYS_select
	{SYS_select, 0, 4, AS_TIMEVAL},          {SYS_poll, 1, 2, AS_MILLISECONDS},
#endif
};

/* Returns the listener, or a negative errno. */
static int install_filter(void)
{
	scmp_filter_ctx filter =
		seccomp_api_get() >= API_WITH_NOTIFY ? seccomp_init(SCMP_ACT_ALLOW) : NULL;
	int error = 0;

	if (!filter)
		return -ENOTSUP;
	/* The filter is no sandbox: it must not break setuid tools, or slow the collector down. */
	seccomp_attr_set(filter, SCMP_FLTATR_CTL_NNP, 0);
	seccomp_attr_set(filter, SCMP_FLTATR_CTL_SSB, 1);
	seccomp_attr_set(filter, SCMP_FLTATR_API_SYSRAWRC, 1);
	seccomp_attr_set(filter, SCMP_FLTATR_ACT_BADARCH, SCMP_ACT_ALLOW);
	for (size_t i = 0; i < COUNT_OF(sleep_calls) && error == 0; i++) {
		const struct sleep_call *call = &sleep_calls[i];
		struct scmp_arg_cmp no_descriptors = {(unsigned int)call->count_argument,
						      SCMP_CMP_MASKED_EQ, UINT32_MAX, 0};

		error = seccomp_rule_add_array(filter, SCMP_ACT_NOTIFY, call->number,
					       call->count_argument != ALWAYS, &no_descriptors);
	}
	/* Without CAP_SYS_ADMIN, the kernel accepts a filter only after no_new_privs is set. */
	if (error == 0 && seccomp_load(filter) < 0) {
		seccomp_attr_set(filter, SCMP_FLTATR_CTL_NNP, 1);
		error = seccomp_load(filter);
	}
	return error < 0 ? error : seccomp_notify_fd(filter);
}

/* Tries in a child, since a filter can never be removed. */
static bool try_filter(void)
{
	pid_t child = fork();
	int status = -1;

	if (child == 0)
		_exit(install_filter() < 0);
	return child > 0 && waitpid(child, &status, 0) == child && status == 0;
}

bool gate_is_supported(void)
{
	static bool is_tried, works;

	if (!is_tried) {
		struct sigaction inherited;

		/* Where SIGCHLD is ignored, a child leaves no status. */
		sigaction(SIGCHLD, &(struct sigaction){.sa_handler = SIG_DFL}, &inherited);
		works = try_filter();
		sigaction(SIGCHLD, &inherited, NULL);
	}
	is_tried = true;
	return works;
}

static int open_handover(struct drive *drive)
{
	struct gate *gate = drive->state;

	return socketpair(AF_UNIX, SOCK_SEQPACKET | SOCK_CLOEXEC, 0, gate->handover) < 0 ? -errno
											 : 0;
}

static int install(struct drive *drive)
{
	const struct gate *gate = drive->state;
	int listener = install_filter();
	int error = listener < 0 ? listener : fdpass_send(gate->handover[1], "", 1, listener);

	return error < 0 ? log_fail(error, "can't %s a gate: %s",
				    listener < 0 ? "install" : "hand over", strerror(-error))
			 : 0;
}

static int take_listener(struct drive *drive)
{
	const struct gate *gate = drive->state;
	int listener = -1;
	char ignored;

	close(gate->handover[1]);
	fdpass_receive(gate->handover[0], &ignored, 1, &listener, 0);
	close(gate->handover[0]);
	return listener;
}

static void forget_sleep(struct drive *drive)
{
	((struct gate *)drive->state)->parked = false;
}

/* 0 for a sleep that has no end, or whose length can't be read. */
static int64_t length_ns(const struct seccomp_notif *request, const struct sleep_call *call)
{
	uint64_t argument = request->data.args[call->timeout_argument];
	struct timespec value; /* a timeval has the same layout */
	struct iovec here = {&value, sizeof(value)};
	struct iovec there = {(void *)argument, sizeof(value)};
	int64_t time_ns;

	if (call->form == AS_MILLISECONDS)
		return max64((int)argument, 0) * MS;
	if (!argument || process_vm_readv((pid_t)request->pid, &here, 1, &there, 1, 0) < 0 ||
	    value.tv_sec < 0 || value.tv_sec > UINT32_MAX || value.tv_nsec < 0 ||
	    value.tv_nsec > SECOND)
		return 0;
	time_ns = value.tv_sec * SECOND + value.tv_nsec * (call->form == AS_TIMEVAL ? US : 1);
	if (call->number == SYS_clock_nanosleep && request->data.args[1] & TIMER_ABSTIME)
		time_ns -= clock_read_ns((clockid_t)request->data.args[0]);
	return time_ns;
}

static int answer(const struct drive *drive, uint64_t call, uint32_t flags)
{
	struct seccomp_notif_resp response = {.id = call, .flags = flags};

	return ioctl(drive->fd, SECCOMP_IOCTL_NOTIF_SEND, &response) < 0 ? -errno : 0;
}

/* Keeps a long sleep waiting, and lets every other through, including a second long one. */
static enum drive_news receive(struct drive *drive, struct sleep_bounds long_sleep)
{
	struct gate *gate = drive->state;
	struct seccomp_notif request = {0};
	int64_t sleep_ns = 0;
	bool is_long;

	if (ioctl(drive->fd, SECCOMP_IOCTL_NOTIF_RECV, &request) < 0)
		return NEWS_NONE;
	/* A signal cancels the waiting call, and the tool then makes it again. */
	if (gate->parked && seccomp_notify_id_valid(drive->fd, gate->call) != 0)
		gate->parked = false;
	for (size_t i = 0; i < COUNT_OF(sleep_calls); i++)
		if (sleep_calls[i].number == request.data.nr)
			sleep_ns = length_ns(&request, &sleep_calls[i]);
	is_long = sleep_ns >= long_sleep.least_ns && sleep_ns <= long_sleep.most_ns;
	if (is_long && !gate->parked) {
		gate->parked = true;
		gate->call = request.id;
		return NEWS_PARKED;
	}
	answer(drive, request.id, SECCOMP_USER_NOTIF_FLAG_CONTINUE);
	return is_long ? NEWS_SECOND_SLEEP : NEWS_NONE;
}

/* Ends the parked sleep as if its time had passed. */
static int release(struct drive *drive)
{
	struct gate *gate = drive->state;

	if (!gate->parked)
		return -ENOENT;
	gate->parked = false;
	return answer(drive, gate->call, 0);
}

/* A signal ends a real sleep with EINTR, but may only restart one that waits at the gate. */
static void interrupt_sleep(int fd, int64_t until_ns)
{
	struct pollfd asked = {.fd = fd, .events = POLLIN};
	struct seccomp_notif request = {0};

	if (poll(&asked, 1, clock_timeout_ms(until_ns)) > 0 && asked.revents & POLLIN &&
	    ioctl(fd, SECCOMP_IOCTL_NOTIF_RECV, &request) == 0)
		ioctl(fd, SECCOMP_IOCTL_NOTIF_SEND,
		      &(struct seccomp_notif_resp){.id = request.id, .error = -EINTR});
}

const struct drive_ops drive_gate = {
	.traits = {DRIVE_GATE, .must_park = true},
	.participle = "gated",
	.state_size = sizeof(struct gate),
	.before_fork = open_handover,
	.after_fork = take_listener,
	.after_interrupt = interrupt_sleep,
	.in_child = install,
	.process_changed = forget_sleep,
	.release = release,
	.receive = receive,
};
