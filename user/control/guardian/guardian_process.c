/* The guardian's loop: it launches collectors, reaps them, and watches over lockstep. */
#include "control/guardian/guardian_process.h"

#include <errno.h>
#include <fcntl.h>
#include <poll.h>
#include <signal.h>
#include <sys/prctl.h>
#include <sys/signalfd.h>
#include <sys/socket.h>
#include <sys/wait.h>

#include "base/clock.h"
#include "base/fdpass.h"
#include "base/memory.h"
#include "base/number.h"
#include "base/proc.h"
#include "control/guardian/terminate.h"
#include "control/process/boost.h"

#define PATROL_NS (250 * MS)
/* A poll ends near a barrier, where a fork at real-time priority would delay the others. */
#define POLL_RELAUNCH_NS (2 * MS)
#define BACKOFF_LEAST_NS (100 * MS)
#define BACKOFF_MOST_NS (30 * SECOND)

struct charge {
	int64_t launch_ns; /* when it is due, or NEVER */
	int64_t launched_ns;
	int64_t backoff_ns;
	/* Kept until the collector is gone: without a listener, a gated tool would spin. */
	int listener;
	bool fallback;
	bool redriving;
};

struct ward {
	const struct guardian_setup *setup;
	struct held_record *held;
	struct charge *charges;
	int socket;
	bool owner_stopped;
};

static bool keeps_fd(const void *context, int fd)
{
	const struct ward *ward = context;

	return fd == ward->socket || ward->setup->keeps_fd(ward->setup->context, fd);
}

/* Its own session and name, so that what is meant for lockstep does not hit the guardian too. */
static void detach(const struct ward *ward)
{
	int null;
	sigset_t all;

	sigfillset(&all);
	sigprocmask(SIG_SETMASK, &all, NULL);
	sigaction(SIGCHLD, &(struct sigaction){.sa_handler = SIG_DFL, .sa_flags = SA_NOCLDSTOP},
		  NULL);
	setsid();
	prctl(PR_SET_NAME, "lstep-guardian");
	prctl(PR_SET_CHILD_SUBREAPER, 1);
	proc_close_fds(keeps_fd, ward);
	null = open("/dev/null", O_RDWR);
	for (int fd = 0; fd <= STDERR_FILENO && null >= 0; fd++)
		dup2(null, fd);
	if (null > STDERR_FILENO)
		close(null);
	if (ward->setup->realtime)
		boost_self(PRIORITY_GUARDIAN);
}

static void patrol(struct ward *ward);

/* The socket fills only if lockstep is stopped, and then the patrol must go on. */
static void tell(struct ward *ward, struct guardian_message news)
{
	while (fdpass_send(ward->socket, &news, sizeof(news), news.listener) == -EAGAIN) {
		poll(&(struct pollfd){.fd = ward->socket, .events = POLLOUT}, 1, PATROL_NS / MS);
		patrol(ward);
	}
}

static void schedule_relaunch(struct ward *ward, int collector)
{
	struct charge *charge = &ward->charges[collector];
	int64_t now_ns = clock_now_ns();

	if (charge->redriving) {
		charge->launch_ns = now_ns;
	} else if (ward->setup->relaunch[collector] == RELAUNCH_AT_ONCE) {
		charge->launch_ns = now_ns + POLL_RELAUNCH_NS;
	} else if (ward->setup->relaunch[collector] == RELAUNCH_BACKING_OFF) {
		bool had_settled = now_ns - charge->launched_ns > 10 * charge->backoff_ns;

		charge->backoff_ns = had_settled ? BACKOFF_LEAST_NS
						 : min64(2 * charge->backoff_ns, BACKOFF_MOST_NS);
		charge->launch_ns = now_ns + charge->backoff_ns;
	}
	charge->redriving = false;
}

static void launch(struct ward *ward, int collector)
{
	struct charge *charge = &ward->charges[collector];
	pid_t pid;

	close_fd(&charge->listener);
	charge->launch_ns = NEVER;
	charge->launched_ns = clock_now_ns();
	pid = ward->setup->launch(ward->setup->context, collector, charge->fallback,
				  &charge->listener);
	if (pid < 0) {
		tell(ward, (struct guardian_message){COLLECTOR_EXITED, collector, 0, 126, -1});
		schedule_relaunch(ward, collector);
		return;
	}
	ward->held->collectors[collector].process = identity_of(pid);
	tell(ward,
	     (struct guardian_message){COLLECTOR_LAUNCHED, collector, pid, 0, charge->listener});
}

static int collector_led_by(const struct ward *ward, pid_t pid)
{
	for (size_t i = 0; i < ward->held->count; i++)
		if (ward->held->collectors[i].process.pid == pid &&
		    !ward->held->collectors[i].attached)
			return (int)i;
	return -1;
}

/* lockstep hears of an exit before the reaping, so it never signals a pid that has been reused. */
static void reap(struct ward *ward)
{
	for (;;) {
		siginfo_t child = {0};
		int collector;

		if (waitid(P_ALL, 0, &child, WEXITED | WNOHANG | WNOWAIT) < 0 || child.si_pid == 0)
			return;
		collector = collector_led_by(ward, child.si_pid);
		if (collector >= 0) {
			int status = child.si_status + (child.si_code == CLD_EXITED ? 0 : 128);

			kill(-child.si_pid, SIGKILL);
			ward->held->collectors[collector].process.pid = 0;
			tell(ward, (struct guardian_message){COLLECTOR_EXITED, collector,
							     child.si_pid, status, -1});
			schedule_relaunch(ward, collector);
		}
		waitpid(child.si_pid, NULL, 0);
	}
}

static enum walk visit_orphans(void *context, pid_t pid)
{
	if (pid == getpid())
		return WALK_CHILDREN;
	return collector_led_by(context, pid) >= 0 ? WALK_SKIP : WALK_ALL;
}

static void patrol(struct ward *ward)
{
	struct proc_stat owner;
	bool stopped = proc_stat(ward->held->owner.pid, &owner) == 0 && owner.state == 'T';

	/* A child that was forked during a boost and then orphaned is in no collector's tree. */
	proc_walk(getpid(), &(struct proc_walker){visit_orphans, boost_undo, ward});
	if (stopped && !ward->owner_stopped)
		release_all(ward->held);
	ward->owner_stopped = stopped;
}

/* Returns false once lockstep is gone. */
static bool take_requests(struct ward *ward)
{
	ssize_t got;
	int request;

	while ((got = recv(ward->socket, &request, sizeof(request), 0)) == sizeof(request)) {
		for (int i = 0; i < (int)ward->held->count; i++) {
			struct held_collector *item = &ward->held->collectors[i];

			if (item->attached || (request != i && request != REQUEST_LAUNCH_ALL))
				continue;
			ward->charges[i].fallback = request == i;
			ward->charges[i].redriving = item->process.pid != 0;
			if (item->process.pid)
				kill(-item->process.pid, SIGKILL);
			else
				ward->charges[i].launch_ns = 0;
		}
	}
	return got < 0 && errno == EAGAIN;
}

static int64_t launch_one_due(struct ward *ward)
{
	int64_t now_ns = clock_now_ns();
	int64_t next_ns = NEVER;

	for (int i = 0; i < (int)ward->held->count; i++) {
		if (ward->charges[i].launch_ns <= now_ns) {
			launch(ward, i);
			return 0;
		}
		next_ns = min64(next_ns, ward->charges[i].launch_ns);
	}
	return next_ns;
}

void guardian_serve(const struct guardian_setup *setup, int socket)
{
	struct ward ward = {setup, setup->held, xcalloc(setup->held->count, sizeof(struct charge)),
			    socket, false};
	struct pollfd sources[2] = {{.fd = socket, .events = POLLIN}, {.events = POLLIN}};
	int64_t patrol_ns = 0;
	sigset_t children;

	detach(&ward);
	fcntl(socket, F_SETFL, O_NONBLOCK);
	sigemptyset(&children);
	sigaddset(&children, SIGCHLD);
	sources[1].fd = signalfd(-1, &children, SFD_CLOEXEC | SFD_NONBLOCK);
	for (size_t i = 0; i < ward.held->count; i++)
		ward.charges[i] = (struct charge){.launch_ns = NEVER, .listener = -1};

	while (take_requests(&ward)) {
		struct signalfd_siginfo ignored;

		if (read(sources[1].fd, &ignored, sizeof(ignored)) > 0)
			reap(&ward);
		if (clock_now_ns() >= patrol_ns) {
			patrol(&ward);
			patrol_ns = clock_now_ns() + PATROL_NS;
		}
		poll(sources, 2, clock_timeout_ms(min64(launch_one_due(&ward), patrol_ns)));
	}
	release_all(ward.held);
	terminate_descendants(ward.held);
	_exit(release_cgroups_and_pins(ward.held) < 0);
}
