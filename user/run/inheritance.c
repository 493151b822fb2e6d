#include "run/inheritance.h"

#include <errno.h>
#include <fcntl.h>
#include <signal.h>
#include <stdint.h>
#include <string.h>
#include <sys/prctl.h>
#include <sys/resource.h>

#include "base/compat.h"
#include "base/log.h"
#include "base/memory.h"
#include "base/shell.h"
#include "run/environment.h"

/* The kernel's struct sched_attr, which glibc declares only from 2.41 on. */
struct scheduling {
	uint32_t size, policy;
	uint64_t flags;
	int32_t nice;
	uint32_t priority;
	uint64_t runtime_ns, deadline_ns, period_ns;
};

#define RESETS_ON_FORK 1

/* make leaves it ignored. glibc catches it once there is a thread, and hides it from sigaction. */
#define SIGNAL_SETXID 33

static struct {
	sigset_t signal_mask;
	struct sigaction on_child;
	struct sigaction on_setxid; /* in the kernel's own layout, which is smaller */
	struct rlimit limits[RLIM_NLIMITS];
	struct scheduling scheduling;
	unsigned long timer_slack_ns;
	bool is_closed[STDERR_FILENO + 1];
	struct strings environment; /* empty if it is lockstep's own */
	uid_t environment_owner;
} noted;

void inheritance_note(void)
{
	sigprocmask(SIG_BLOCK, NULL, &noted.signal_mask);
	sigaction(SIGCHLD, NULL, &noted.on_child);
	syscall(SYS_rt_sigaction, SIGNAL_SETXID, NULL, &noted.on_setxid, _NSIG / 8);
	for (__rlimit_resource_t i = 0; i < RLIM_NLIMITS; i++)
		getrlimit(i, &noted.limits[i]);
	syscall(SYS_sched_getattr, 0, &noted.scheduling, sizeof(noted.scheduling), 0);
	noted.timer_slack_ns = (unsigned long)syscall(SYS_prctl, PR_GET_TIMERSLACK, 0, 0, 0, 0);
	for (int fd = STDIN_FILENO; fd <= STDERR_FILENO; fd++)
		noted.is_closed[fd] = fcntl(fd, F_GETFD) < 0;
	noted.environment_owner = environment_of_caller(&noted.environment);
}

static bool gets_callers_environment(const struct user *user)
{
	return noted.environment.count > 0 && user->uid == noted.environment_owner;
}

const char *inheritance_variable(const struct user *user, const char *name)
{
	return gets_callers_environment(user) ? environment_get(&noted.environment, name)
					      : getenv(name);
}

char *inheritance_which(const struct user *user, const char *program)
{
	return shell_which_in(program, inheritance_variable(user, "PATH"));
}

/* lockstep's own variables, such as LOCKSTEP_RUN, stay. */
static void take_callers_environment(void)
{
	environment_put_own(&noted.environment);
	environment_use(&noted.environment);
}

int inheritance_restore(const struct user *user)
{
	int error;

	/* Any other policy has come through the fork as it was. */
	if (noted.scheduling.flags & RESETS_ON_FORK) {
		syscall(SYS_sched_setattr, 0, &noted.scheduling, 0);
		prctl(PR_SET_TIMERSLACK, noted.timer_slack_ns);
	}
	for (__rlimit_resource_t i = 0; i < RLIM_NLIMITS; i++)
		setrlimit(i, &noted.limits[i]);
	error = user_become(user);
	if (error < 0)
		return log_fail(error, "can't run a command as %s: %s", user->name,
				strerror(-error));
	if (gets_callers_environment(user))
		take_callers_environment();
	for (int fd = STDIN_FILENO; fd <= STDERR_FILENO; fd++)
		if (noted.is_closed[fd])
			fcntl(fd, F_SETFD, FD_CLOEXEC);
	sigaction(SIGCHLD, &noted.on_child, NULL);
	syscall(SYS_rt_sigaction, SIGNAL_SETXID, &noted.on_setxid, NULL, _NSIG / 8);
	sigprocmask(SIG_SETMASK, &noted.signal_mask, NULL);
	return 0;
}
