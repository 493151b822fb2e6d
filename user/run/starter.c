#include "run/starter.h"

#include <errno.h>
#include <fcntl.h>
#include <signal.h>
#include <string.h>
#include <sys/prctl.h>
#include <sys/socket.h>
#include <sys/wait.h>

#include "base/cgroup.h"
#include "base/fdpass.h"
#include "base/file.h"
#include "base/log.h"
#include "base/memory.h"
#include "base/proc.h"
#include "base/shell.h"
#include "base/text.h"
#include "control/collector/launch.h"
#include "run/clone.h"
#include "run/environment.h"
#include "run/inheritance.h"
#include "run/meter.h"

/* execvp() copies the arguments' pointers to the stack for a script that has no #! line. */
#define STACK_BYTES(words) ((1 << 20) + 16 * (words))

enum list {
	LIST_ARGV,
	LIST_CGROUPS,
	LIST_VARIABLES,
	LISTS
};

/* The words follow, each with its NUL, and then the descriptors. */
struct header {
	size_t counts[LISTS], size;
	int fds[GIVEN_FDS]; /* as lockstep numbers them */
};

/* The starter leaves this and the heap alone from the clone until the next header has come. */
static struct {
	const struct user *user;
	struct strings lists[LISTS], environment;
	int socket, fds[GIVEN_FDS], reports_number;
	unsigned entered;
	char *stack;
} order;

/* bash puts the path of the program that it starts in $_, and some find themselves by that. */
static void name_program(const char *program)
{
	AUTO_FREE char *path = NULL;

	if (word_in(basename(getenv("_") ?: "none"), " lockstep sudo "))
		path = shell_which(program);
	if (path)
		setenv("_", path, 1);
}

static void take_fds(void)
{
	int reports = order.fds[GIVEN_REPORTS];

	for (int i = GIVEN_OUTPUT; i <= GIVEN_ERROR; i++)
		if (order.fds[i] >= 0)
			dup2(order.fds[i], STDOUT_FILENO + i);
	if (reports < 0)
		return;
	if (order.socket == order.reports_number)
		order.socket = fcntl(order.socket, F_DUPFD_CLOEXEC, 0);
	dup2(reports, order.reports_number);
	fcntl(order.reports_number, F_SETFD, 0);
}

static void become_workload(void)
{
	const struct strings *cgroups = &order.lists[LIST_CGROUPS], *argv = &order.lists[LIST_ARGV];
	struct started started = {getpid(), order.entered};
	char go;

	prctl(PR_SET_NAME, "lstep-workload");
	take_fds();
	for (size_t i = 0; i < cgroups->count; i++)
		if (cgroup_enter_alone(cgroups->items[i]) == 0)
			started.entered |= 1U << i;
	meter_forget_memory();
	send(order.socket, &started, sizeof(started), MSG_NOSIGNAL);
	if (read(order.socket, &go, 1) != 1)
		_exit(0);
	if (inheritance_restore(order.user) < 0)
		_exit(126);
	name_program(argv->items[0]);
	meter_send_baseline(order.socket);
	launch_exec(argv);
}

static bool receive_order(int socket, const struct header *header, int *fds)
{
	AUTO_FREE char *words = xcalloc(header->size, 1);
	const char *word = words;
	char byte;

	if (recv(socket, words, header->size, MSG_WAITALL) != (ssize_t)header->size)
		return false;
	for (enum list list = 0; list < LISTS; list++) {
		strings_free(&order.lists[list]);
		for (size_t i = 0; i < header->counts[list]; i++, word += strlen(word) + 1)
			strings_add(&order.lists[list], word);
	}
	for (int i = 0; i < GIVEN_FDS; i++) {
		fds[i] = -1;
		if (header->fds[i] >= 0 && fdpass_receive(socket, &byte, 1, &fds[i], 0) <= 0)
			return false;
		order.fds[i] = fds[i];
	}
	order.reports_number = header->fds[GIVEN_REPORTS];
	return true;
}

static void set_environment(const struct strings *original)
{
	const struct strings *variables = &order.lists[LIST_VARIABLES];

	strings_free(&order.environment);
	strings_extend(&order.environment, original);
	for (size_t i = 0; i < variables->count; i++)
		environment_put(&order.environment, variables->items[i]);
	environment_use(&order.environment);
}

/* Moving a whole process makes the kernel wait for an RCU grace period, some ten milliseconds. */
static void start_in_cgroup(void)
{
	const struct strings *cgroups = &order.lists[LIST_CGROUPS];
	size_t size = STACK_BYTES(order.lists[LIST_ARGV].count);

	free(order.stack);
	order.stack = xreallocarray(NULL, size, 1);
	for (size_t i = 0; i < cgroups->count; i++) {
		AUTO_CLOSE int unified = cgroup_open_unified(cgroups->items[i]);

		order.entered = 1U << i;
		if (unified >= 0 && clone_sibling(become_workload, order.stack, size, unified) > 0)
			return;
	}
	order.entered = 0;
	clone_sibling(become_workload, order.stack, size, -1);
}

/* What lockstep inherited is the workload's too: an MPI launcher passes a socket that way. */
static bool is_inherited(const void *socket, int fd)
{
	return fd == *(const int *)socket || !(fcntl(fd, F_GETFD) & FD_CLOEXEC);
}

static void __attribute__((noreturn)) serve(int socket)
{
	static struct strings original;
	struct header header;
	int own, fds[GIVEN_FDS];

	prctl(PR_SET_NAME, "lstep-starter");
	proc_close_fds(is_inherited, &socket);
	for (char **each = environ; each && *each; each++)
		strings_add(&original, *each);
	while (fdpass_receive(socket, &header, sizeof(header), &own, MSG_WAITALL) > 0 &&
	       receive_order(socket, &header, fds)) {
		order.socket = own;
		set_environment(&original);
		start_in_cgroup();
		close(own);
		for (int i = 0; i < GIVEN_FDS; i++)
			close_fd(&fds[i]);
	}
	_exit(0);
}

int starter_open(struct starter *starter, const struct user *user)
{
	int ends[2];
	pid_t pid;

	if (socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, ends) < 0)
		return log_fail(-errno, "can't prepare the workload: %s", strerror(errno));
	order.user = user;
	pid = fork();
	if (pid == 0)
		serve(ends[1]);
	close(ends[1]);
	if (pid < 0) {
		close(ends[0]);
		return log_fail(-EAGAIN, "can't fork the workload");
	}
	*starter = (struct starter){pid, proc_pidfd(pid), ends[0]};
	return 0;
}

static int send_order(int socket, const struct start_order *start, int end)
{
	AUTO_STRINGS struct strings variables = {0};
	const struct strings *lists[LISTS] = {start->argv, start->cgroups, &variables};
	AUTO_BUFFER struct buffer words = {0};
	struct header header = {0};
	int error;

	environment_put_own(&variables);
	strings_adopt(&variables, xasprintf("LOCKSTEP_RUN=%s", start->run_path));
	for (enum list list = 0; list < LISTS; list++) {
		header.counts[list] = lists[list]->count;
		for (size_t i = 0; i < lists[list]->count; i++)
			buffer_add(&words, lists[list]->items[i],
				   strlen(lists[list]->items[i]) + 1);
	}
	header.size = words.size;
	memcpy(header.fds, start->fds, sizeof(header.fds));
	error = fdpass_send(socket, &header, sizeof(header), end)
			?: file_write_all(socket, words.data, words.size);
	for (int i = 0; i < GIVEN_FDS && error == 0; i++)
		if (start->fds[i] >= 0)
			error = fdpass_send(socket, "", 1, start->fds[i]);
	return error;
}

int starter_make(const struct starter *starter, const struct start_order *start,
		 struct started *started)
{
	int ends[2], error;

	if (socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, ends) < 0)
		return -errno;
	error = send_order(starter->socket, start, ends[1]);
	close(ends[1]);
	if (error == 0 && recv(ends[0], started, sizeof(*started), MSG_WAITALL) != sizeof(*started))
		error = -EAGAIN;
	if (error < 0)
		close(ends[0]);
	return error ?: ends[0];
}

void starter_close(struct starter *starter)
{
	if (starter->pid && proc_signal(starter->pidfd, SIGKILL) == 0)
		waitpid(starter->pid, NULL, 0);
	close_fd(&starter->pidfd);
	close_fd(&starter->socket);
	starter->pid = 0;
}
