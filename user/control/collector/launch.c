#include "control/collector/launch.h"

#include <errno.h>
#include <signal.h>
#include <stdlib.h>
#include <string.h>
#include <sys/eventfd.h>
#include <sys/prctl.h>
#include <unistd.h>

#include "base/cgroup.h"
#include "base/log.h"

/* The kernel's own bound on a collector that spins at real-time priority, whoever gave it that. */
static const struct rlimit realtime_us = {.rlim_cur = 1000000, .rlim_max = 1500000};

/*
 * A blocked SIGCONT still resumes a process, but runs no handler. top's handler would print a
 * second frame at each release. A workload below the collector must not inherit the block.
 */
static void reset_signals(const struct collector_spec *spec)
{
	sigset_t blocked;

	for (int number = 1; number < NSIG; number++)
		sigaction(number, &(struct sigaction){.sa_handler = SIG_DFL}, NULL);
	sigemptyset(&blocked);
	if (spec->first.drive->traits.has_own_timer && !spec->leader_only)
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

static void __attribute__((noreturn))
become_collector(const struct collectors *collectors, const struct collector *collector,
		 struct drive *drive, const struct invocation *invocation, int told)
{
	const struct collector_spec *spec = collector->spec;
	const int *writers = collector->channels.writers;
	int entered = collector->held->cgroup ? cgroup_enter(collector->held->cgroup, 0) : 0;
	int shares = collector->copies ? copies_enter(collector->copies) : 0;
	int became;

	/*
	 * The group stays in the guardian's session, so if both lockstep and the guardian die, the
	 * kernel sends a stopped group SIGHUP.
	 */
	setpgid(0, 0);
	dup2(writers[spec->samples_on_stdout ? STREAM_SAMPLES : STREAM_MESSAGES], STDOUT_FILENO);
	dup2(writers[spec->samples_on_stderr ? STREAM_SAMPLES : STREAM_MESSAGES], STDERR_FILENO);
	for (size_t i = 0; i < spec->environment.count; i++)
		putenv(spec->environment.items[i]);
	setenv(HELD_RECORD_MARKER, collectors->held.id, 1);
	setenv("LOCKSTEP_RUN", collectors->run_path, 1);
	if (drive->ops->in_child && drive->ops->in_child(drive) < 0)
		_exit(126);
	setrlimit(RLIMIT_NOFILE, &collectors->open_files);
	if (!spec->leader_only && !drive->ops->traits.is_passive)
		setrlimit(RLIMIT_RTTIME, &realtime_us);
	became = user_become(&spec->user);
	/* This must follow the change of user, which clears it. */
	prctl(PR_SET_PDEATHSIG, SIGKILL);
	/*
	 * If the guardian died before the prctl, no signal comes, and a poll would wait for ever.
	 */
	if (getppid() != collectors->held.guardian.pid)
		_exit(126);
	eventfd_read(told, &(eventfd_t){0});
	reset_signals(spec);
	if (drive->ops->before_exec)
		drive->ops->before_exec(drive);
	check(entered, "enter its cgroup");
	check(shares, "enter its mount namespace");
	check(became, "change its user");
	launch_exec(&invocation->argv);
}

pid_t launch_collector(void *context, int index, bool fallback, int told, int *fd)
{
	struct collectors *collectors = context;
	struct collector *collector = &collectors->at[index];
	struct drive *drive = fallback ? &collector->fallback : &collector->first;
	int error = drive->ops->before_fork ? drive->ops->before_fork(drive) : 0;
	pid_t pid;

	*fd = -1;
	if (error < 0)
		return error;
	pid = fork();
	if (pid == 0)
		become_collector(collectors, collector, drive,
				 fallback ? collector->spec->fallback : &collector->spec->first,
				 told);
	if (pid < 0)
		pid = -errno;
	else
		setpgid(pid, pid);
	if (drive->ops->after_fork)
		*fd = drive->ops->after_fork(drive);
	return pid;
}
