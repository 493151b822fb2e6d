#include "control/collector/launch.h"

#include <errno.h>
#include <poll.h>
#include <signal.h>
#include <string.h>
#include <sys/eventfd.h>
#include <sys/prctl.h>
#include <sys/socket.h>

#include "base/cgroup.h"
#include "base/fdpass.h"
#include "base/log.h"
#include "base/memory.h"
#include "base/proc.h"
#include "control/drive/gate.h"
#include "control/guardian/held_record.h"

/* The kernel's own bound on a collector that spins at real-time priority, whoever gave it that. */
static const struct rlimit realtime_us = {.rlim_cur = 1000000, .rlim_max = 1500000};

/*
 * A blocked SIGCONT still resumes, but runs no handler: top's would print a second frame, of a few
 * milliseconds, at each release. A workload below the collector must not inherit that.
 */
static void reset_signals(const struct collector_spec *spec)
{
	sigset_t blocked;

	for (int number = 1; number < NSIG; number++)
		sigaction(number, &(struct sigaction){.sa_handler = SIG_DFL}, NULL);
	sigemptyset(&blocked);
	if (spec->first.drive == DRIVE_HOLD && !spec->leader_only)
		sigaddset(&blocked, SIGCONT);
	sigprocmask(SIG_SETMASK, &blocked, NULL);
}

void launch_exec(const struct strings *argv)
{
	execvp(argv->items[0], argv->items);
	log_line("can't run %s: %s", argv->items[0], strerror(errno));
	_exit(errno == ENOENT ? 127 : 126);
}

static void check(int error, const char *what)
{
	if (error >= 0)
		return;
	log_line("can't %s: %s", what, strerror(-error));
	_exit(126);
}

static void wait_to_be_started(int starter)
{
	eventfd_t ignored;

	prctl(PR_SET_NAME, "lstep-poll");
	while (eventfd_read(starter, &ignored) < 0 && errno == EINTR)
		;
}

static bool is_needed_in_child(const void *context, int fd)
{
	const int *needed = context;

	return fd == needed[0] || fd == needed[1];
}

static void __attribute__((noreturn)) become_collector(const struct launch *launch, int handover)
{
	const struct collector_spec *spec = launch->spec;
	const int *writers = launch->channels->writers;
	int needed[2] = {handover, launch->channels->starter};
	int entered = launch->cgroup ? cgroup_enter(launch->cgroup, 0) : 0;
	int became;

	/* A group in the guardian's session: if both die, the kernel hangs up one that is stopped.
	 */
	setpgid(0, 0);
	dup2(writers[spec->samples_on_stdout ? STREAM_SAMPLES : STREAM_MESSAGES], STDOUT_FILENO);
	dup2(writers[spec->samples_on_stderr ? STREAM_SAMPLES : STREAM_MESSAGES], STDERR_FILENO);
	if (launch->channels->starter >= 0)
		proc_close_fds(is_needed_in_child, needed);
	for (size_t i = 0; i < spec->environment.count; i++)
		putenv(spec->environment.items[i]);
	setenv(HELD_RECORD_MARKER, launch->run_id, 1);
	setenv("LOCKSTEP_RUN", launch->run_path, 1);
	if (handover >= 0) {
		int listener = gate_install();

		check(listener, "install a gate");
		check(fdpass_send(handover, "", 1, listener), "hand over a gate");
	}
	setrlimit(RLIMIT_NOFILE, &launch->open_files);
	if (!spec->leader_only)
		setrlimit(RLIMIT_RTTIME, &realtime_us);
	became = user_become(&spec->user);
	/* After the change of user, which clears it. */
	prctl(PR_SET_PDEATHSIG, SIGKILL);
	reset_signals(spec);
	if (launch->channels->starter >= 0)
		wait_to_be_started(launch->channels->starter);
	check(entered, "enter its cgroup");
	check(became, "change its user");
	launch_exec(&launch->invocation->argv);
}

/* A start that was meant for a poll that has died must not set off the next one. */
static void clear_starter(int starter)
{
	eventfd_t ignored;

	if (starter >= 0 && poll(&(struct pollfd){.fd = starter, .events = POLLIN}, 1, 0) > 0)
		eventfd_read(starter, &ignored);
}

pid_t launch_collector(const struct launch *launch, int *listener)
{
	int handover[2] = {-1, -1};
	char ignored;
	pid_t pid;

	*listener = -1;
	clear_starter(launch->channels->starter);
	if (launch->invocation->drive == DRIVE_GATE &&
	    socketpair(AF_UNIX, SOCK_SEQPACKET | SOCK_CLOEXEC, 0, handover) < 0)
		return -errno;
	pid = fork();
	if (pid == 0)
		become_collector(launch, handover[1]);
	if (pid < 0)
		pid = -errno;
	else
		setpgid(pid, pid);
	close_fd(&handover[1]);
	if (handover[0] >= 0)
		fdpass_receive(handover[0], &ignored, 1, listener, 0);
	close_fd(&handover[0]);
	return pid;
}
