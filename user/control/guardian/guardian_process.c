/* The guardian's loop: it starts collectors, reaps them, and checks that lockstep is alive. */
#include "control/guardian/guardian_process.h"

#include <errno.h>
#include <fcntl.h>
#include <poll.h>
#include <signal.h>
#include <string.h>
#include <sys/epoll.h>
#include <sys/eventfd.h>
#include <sys/prctl.h>
#include <sys/signalfd.h>
#include <sys/socket.h>
#include <sys/wait.h>

#include "base/array.h"
#include "base/clock.h"
#include "base/fdpass.h"
#include "base/memory.h"
#include "base/number.h"
#include "base/proc.h"
#include "control/guardian/release_all.h"
#include "control/guardian/terminate.h"
#include "control/process/boost.h"

/* A poll ends near a barrier, where a fork at real-time priority would delay the others. */
#define POLL_RELAUNCH_NS (2 * MS)
#define HANDLER_PATIENCE_NS (10 * MS)
#define BACKOFF_LEAST_NS (100 * MS)
#define BACKOFF_MOST_NS (30 * SECOND)
/* A collector that lived this many times its last restart delay goes back to the shortest delay. */
#define SETTLED_FACTOR 10

struct guarded_collector {
	struct held_collector *held;
	int64_t launch_ns; /* when it is due, or NEVER */
	int64_t launched_ns;
	int64_t backoff_ns;
	/*
	 * The drive's descriptor. It stays open until the collector is gone, or a gated tool would
	 * spin.
	 */
	int fd;
	int pidfd; /* of its leader, until that has exited */
	bool fallback;
	bool redriving;
};

/* A leader that has exited, and whose pid lockstep may still be using. */
struct zombie {
	pid_t pid;
	int64_t exit_number;
};

struct guardian {
	const struct guardian_setup *setup;
	struct held_record *held;
	struct guarded_collector *collectors;
	int socket;
	/* An epoll of the pidfds, since waiting for any child would stop at the first zombie. */
	int exits;
	int64_t exits_told;
	ARRAY(struct zombie) zombies;
	bool owner_stopped;
};

static bool keeps_fd(const void *context, int fd)
{
	const struct guardian *guardian = context;

	return fd == guardian->socket || fd == guardian->held->link->timer ||
	       guardian->setup->keeps_fd(guardian->setup->context, fd);
}

/* Takes its own session and name, so that signals meant for lockstep don't hit the guardian too. */
static void detach(const struct guardian *guardian)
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
	proc_close_fds(keeps_fd, guardian);
	null = open("/dev/null", O_RDWR);
	for (int fd = 0; fd <= STDERR_FILENO && null >= 0; fd++)
		dup2(null, fd);
	if (null > STDERR_FILENO)
		close(null);
	if (guardian->setup->realtime)
		boost_self(PRIORITY_GUARDIAN);
}

static void patrol(struct guardian *guardian);

/*
 * Never blocks. The socket fills only if lockstep is stopped, when the guardian must keep checking.
 */
static void tell(struct guardian *guardian, struct guardian_message message)
{
	guardian->exits_told += message.kind == COLLECTOR_EXITED;
	while (fdpass_send(guardian->socket, &message, sizeof(message), message.fd) == -EAGAIN) {
		poll(&(struct pollfd){.fd = guardian->socket, .events = POLLOUT}, 1,
		     PATROL_NS / MS);
		patrol(guardian);
	}
}

static void schedule_relaunch(struct guardian *guardian, int index)
{
	struct guarded_collector *collector = &guardian->collectors[index];
	int64_t now_ns = clock_now_ns();

	if (collector->redriving) {
		collector->launch_ns = now_ns;
	} else if (collector->held->relaunch == RELAUNCH_AT_ONCE) {
		collector->launch_ns = now_ns + POLL_RELAUNCH_NS;
	} else if (collector->held->relaunch == RELAUNCH_BACKING_OFF) {
		bool had_settled =
			now_ns - collector->launched_ns > SETTLED_FACTOR * collector->backoff_ns;

		collector->backoff_ns = had_settled
						? BACKOFF_LEAST_NS
						: min64(2 * collector->backoff_ns, BACKOFF_MOST_NS);
		collector->launch_ns = now_ns + collector->backoff_ns;
	}
	collector->redriving = false;
}

static void launch(struct guardian *guardian, int index)
{
	struct guarded_collector *collector = &guardian->collectors[index];
	AUTO_CLOSE int told = eventfd(0, EFD_CLOEXEC);
	pid_t pid;

	close_fd(&collector->fd);
	collector->launch_ns = NEVER;
	collector->launched_ns = clock_now_ns();
	pid = guardian->setup->launch(guardian->setup->context, index, collector->fallback, told,
				      &collector->fd);
	if (pid < 0) {
		tell(guardian, (struct guardian_message){COLLECTOR_EXITED, index, 0, 126, -1, 0});
		schedule_relaunch(guardian, index);
		return;
	}
	collector->held->process = identity_of(pid);
	collector->pidfd = proc_pidfd(pid);
	epoll_ctl(guardian->exits, EPOLL_CTL_ADD, collector->pidfd,
		  &(struct epoll_event){EPOLLIN | EPOLLONESHOT, {.u32 = (uint32_t)index}});
	tell(guardian, (struct guardian_message){COLLECTOR_LAUNCHED, index, pid, 0, collector->fd,
						 collector->launched_ns});
	eventfd_write(told, 1);
}

static int collector_led_by(const struct guardian *guardian, pid_t pid)
{
	for (size_t i = 0; i < guardian->held->count; i++)
		if (guardian->held->collectors[i].process.pid == pid &&
		    !guardian->held->collectors[i].attached)
			return (int)i;
	return -1;
}

static bool find_exited(idtype_t kind, pid_t pid, siginfo_t *child)
{
	*child = (siginfo_t){0};
	return waitid(kind, (id_t)pid, child, WEXITED | WNOHANG | WNOWAIT) == 0 && child->si_pid;
}

static void note_exit(struct guardian *guardian, int index, const siginfo_t *child)
{
	struct guarded_collector *collector = &guardian->collectors[index];
	int status = child->si_status + (child->si_code == CLD_EXITED ? 0 : 128);

	kill(-child->si_pid, SIGKILL);
	close_fd(&collector->pidfd);
	collector->held->process.pid = 0;
	tell(guardian,
	     (struct guardian_message){COLLECTOR_EXITED, index, child->si_pid, status, -1, 0});
	ARRAY_ADD(guardian->zombies, ((struct zombie){child->si_pid, guardian->exits_told}));
	schedule_relaunch(guardian, index);
}

static void take_exits(struct guardian *guardian)
{
	struct epoll_event ready;
	siginfo_t child;

	while (epoll_wait(guardian->exits, &ready, 1, 0) > 0) {
		pid_t pid = guardian->collectors[ready.data.u32].held->process.pid;

		if (pid && find_exited(P_PID, pid, &child))
			note_exit(guardian, (int)ready.data.u32, &child);
	}
}

static bool is_kept(const struct guardian *guardian, pid_t pid)
{
	ARRAY_EACH (zombie, guardian->zombies)
		if (zombie->pid == pid)
			return true;
	return false;
}

/*
 * Reaps a leader only after lockstep has finished with its pid, so that a reused pid is never
 * signalled.
 */
static void reap(struct guardian *guardian)
{
	siginfo_t child;

	while (guardian->zombies.count > 0 &&
	       guardian->zombies.at[0].exit_number <= guardian->held->link->exits_taken) {
		waitpid(guardian->zombies.at[0].pid, NULL, 0);
		ARRAY_REMOVE(guardian->zombies, 0);
	}
	while (find_exited(P_ALL, 0, &child) && !is_kept(guardian, child.si_pid)) {
		int index = collector_led_by(guardian, child.si_pid);

		if (index >= 0)
			note_exit(guardian, index, &child);
		else
			waitpid(child.si_pid, NULL, 0);
	}
}

static enum walk visit_orphans(void *context, pid_t pid)
{
	if (pid == getpid())
		return WALK_CHILDREN;
	return collector_led_by(context, pid) >= 0 ? WALK_SKIP : WALK_ALL;
}

static void patrol(struct guardian *guardian)
{
	struct proc_stat owner;
	bool stopped = proc_stat(guardian->held->owner.pid, &owner) == 0 && owner.state == 'T';

	/* A child that was forked during a boost and then orphaned is in no collector's tree. */
	proc_walk(getpid(), &(struct proc_walker){visit_orphans, boost_undo, guardian});
	if (stopped && !guardian->owner_stopped)
		release_all(guardian->held);
	guardian->owner_stopped = stopped;
}

/* Returns false once lockstep is gone. */
static bool take_requests(struct guardian *guardian)
{
	ssize_t got;
	int request;

	while ((got = recv(guardian->socket, &request, sizeof(request), 0)) == sizeof(request)) {
		for (int i = 0; i < (int)guardian->held->count; i++) {
			struct guarded_collector *collector = &guardian->collectors[i];

			if (collector->held->attached ||
			    (request != i && request != REQUEST_LAUNCH_ALL))
				continue;
			collector->fallback = request == i;
			collector->redriving = collector->held->process.pid != 0;
			if (collector->held->process.pid)
				kill(-collector->held->process.pid, SIGKILL);
			else
				collector->launch_ns = 0;
		}
	}
	return got < 0 && errno == EAGAIN;
}

static int64_t launch_one_due(struct guardian *guardian)
{
	int64_t now_ns = clock_now_ns();
	int64_t next_ns = NEVER;

	for (int i = 0; i < (int)guardian->held->count; i++) {
		if (guardian->collectors[i].launch_ns <= now_ns) {
			launch(guardian, i);
			return 0;
		}
		next_ns = min64(next_ns, guardian->collectors[i].launch_ns);
	}
	return next_ns;
}

static void follow_interrupt(void *context)
{
	const struct guardian *guardian = context;
	int64_t until_ns = clock_now_ns() + HANDLER_PATIENCE_NS;

	for (int i = 0; i < (int)guardian->held->count; i++)
		if (guardian->collectors[i].fd >= 0)
			guardian->setup->after_interrupt(guardian->setup->context, i,
							 guardian->collectors[i].fallback,
							 guardian->collectors[i].fd, until_ns);
}

void guardian_serve(const struct guardian_setup *setup, int socket)
{
	struct guardian guardian = {
		.setup = setup,
		.held = setup->held,
		.collectors = xcalloc(setup->held->count, sizeof(struct guarded_collector)),
		.socket = socket,
	};
	struct pollfd sources[] = {{.fd = socket, .events = POLLIN},
				   {.events = POLLIN},
				   {.fd = setup->held->link->timer, .events = POLLIN}};
	int64_t patrol_ns = NEVER;
	sigset_t children;

	detach(&guardian);
	guardian.held->guardian.pid = getpid();
	guardian.exits = epoll_create1(EPOLL_CLOEXEC);
	fcntl(socket, F_SETFL, O_NONBLOCK);
	sigemptyset(&children);
	sigaddset(&children, SIGCHLD);
	sources[1].fd = signalfd(-1, &children, SFD_CLOEXEC | SFD_NONBLOCK);
	for (size_t i = 0; i < guardian.held->count; i++)
		guardian.collectors[i] = (struct guarded_collector){
			&guardian.held->collectors[i], .launch_ns = NEVER, .fd = -1, .pidfd = -1};

	while (take_requests(&guardian)) {
		struct signalfd_siginfo ignored;
		uint64_t expiries;

		if (read(sources[1].fd, &ignored, sizeof(ignored)) > 0)
			take_exits(&guardian);
		reap(&guardian);
		if (read(sources[2].fd, &expiries, sizeof(expiries)) > 0 ||
		    clock_now_ns() >= patrol_ns) {
			bool goes_on = guardian.held->link->needs_patrol;

			patrol(&guardian);
			patrol_ns = goes_on || guardian.owner_stopped ? clock_now_ns() + PATROL_NS
								      : NEVER;
		}
		/* Nothing tells when lockstep has finished with a pid. */
		if (guardian.zombies.count > 0)
			patrol_ns = min64(patrol_ns, clock_now_ns() + PATROL_NS);
		poll(sources, COUNT_OF(sources),
		     clock_timeout_ms(min64(launch_one_due(&guardian), patrol_ns)));
	}
	release_all(guardian.held);
	terminate_descendants(guardian.held, follow_interrupt, &guardian);
	_exit(release_cgroups_and_pins(guardian.held) < 0);
}
