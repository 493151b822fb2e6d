/* lockstep's side of the guardian. */
#include "control/guardian/guardian.h"

#include <errno.h>
#include <poll.h>
#include <signal.h>
#include <sys/mman.h>
#include <sys/socket.h>
#include <sys/timerfd.h>
#include <sys/wait.h>

#include "base/clock.h"
#include "base/fdpass.h"
#include "base/memory.h"
#include "base/proc.h"
#include "control/guardian/guardian_process.h"
#include "control/guardian/release_all.h"

#define FINISH_PATIENCE_MS 5000

/*
 * Records the threads' own settings, so that they can be restored if lockstep dies during a boost.
 */
static void note_settings(struct held_collector *collector)
{
	struct process_tree tree = {.leader = collector->process.pid,
				    .leader_only = collector->leader_only};

	process_tree_scan(&tree, NULL, NULL);
	collector->settings = xcalloc(1, sizeof(*collector->settings));
	boost_note_settings(collector->settings, &tree);
}

int guardian_start(const struct guardian_setup *setup)
{
	struct held_record *held = setup->held;
	void *shared = mmap(NULL, sizeof(*held->link), PROT_READ | PROT_WRITE,
			    MAP_SHARED | MAP_ANONYMOUS | MAP_POPULATE, -1, 0);
	int sockets[2];
	pid_t pid;

	if (shared == MAP_FAILED)
		return -errno;
	held->link = shared;
	held->link->timer = timerfd_create(CLOCK_MONOTONIC, TFD_CLOEXEC | TFD_NONBLOCK);
	if (held->link->timer < 0)
		return -errno;
	for (size_t i = 0; i < held->count; i++)
		if (held->collectors[i].attached && !held->collectors[i].never_boosted)
			note_settings(&held->collectors[i]);
	if (socketpair(AF_UNIX, SOCK_SEQPACKET | SOCK_CLOEXEC, 0, sockets) < 0)
		return -errno;
	pid = fork();
	if (pid == 0)
		guardian_serve(setup, sockets[1]);
	close(sockets[1]);
	if (pid < 0) {
		close(sockets[0]);
		return -EAGAIN;
	}
	held->guardian = identity_of(pid);
	return sockets[0];
}

int guardian_launch_all(int socket)
{
	return guardian_redrive(socket, REQUEST_LAUNCH_ALL);
}

int guardian_redrive(int socket, int collector)
{
	return send(socket, &collector, sizeof(collector), MSG_DONTWAIT | MSG_NOSIGNAL) < 0 ? -errno
											    : 0;
}

int guardian_read(int socket, struct guardian_message *message)
{
	int fd;
	int got = fdpass_receive(socket, message, sizeof(*message), &fd, MSG_DONTWAIT);

	message->fd = fd;
	return got > 0 ? 1 : got == -EAGAIN ? 0 : -EPIPE;
}

void guardian_confirm_exit(const struct held_record *held)
{
	held->link->exits_taken++;
}

/* The flag comes first: a timer that is still due then finds it set. */
void guardian_ask_patrol(const struct held_record *held)
{
	struct guardian_link *link = held->link;

	link->needs_patrol = true;
	if (clock_now_ns() < link->timer_ns)
		return;
	link->timer_ns = clock_now_ns() + PATROL_NS;
	timerfd_settime(link->timer, TFD_TIMER_ABSTIME,
			&(struct itimerspec){.it_value = clock_timespec(link->timer_ns)}, NULL);
}

void guardian_end_patrol(const struct held_record *held)
{
	held->link->needs_patrol = false;
}

void guardian_finish(int socket, const struct held_record *held)
{
	AUTO_CLOSE int pidfd = proc_pidfd(held->guardian.pid);
	struct pollfd ended = {.fd = pidfd, .events = POLLIN};
	int status = 0;

	/* To the guardian, a closed socket is the same as the death of lockstep. */
	close(socket);
	proc_signal(pidfd, SIGCONT);
	if (poll(&ended, 1, FINISH_PATIENCE_MS) == 0)
		proc_signal(pidfd, SIGKILL);
	if (waitpid(held->guardian.pid, &status, 0) > 0 && status == 0)
		return;
	release_all(held);
	release_by_killing(held);
	release_cgroups_and_pins(held);
}
