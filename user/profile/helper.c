#include "profile/helper.h"

#include <errno.h>
#include <grp.h>
#include <seccomp.h>
#include <signal.h>
#include <string.h>
#include <sys/prctl.h>
#include <sys/socket.h>
#include <sys/time.h>
#include <sys/wait.h>

#include "base/fdpass.h"
#include "base/memory.h"
#include "base/number.h"
#include "base/proc.h"
#include "profile/elf_file.h"

#define NOBODY 65534
#define DATA_BYTES_MAX (1 << 30)
#define REQUEST_CPU_SECONDS 5

enum order {
	ORDER_OPEN,
	ORDER_DEBUG,
	ORDER_DESCRIBE
};

enum answer {
	ANSWER_DONE,
	ANSWER_FAILED,
	ANSWER_DIED,
	ANSWER_NONE,
};

/* Both are sent without the places and facts that they do not use. */
struct request {
	uint32_t order, count;
	struct code_place places[HELPER_PLACES_MAX];
};

struct reply {
	uint64_t answer;
	struct code_facts facts[HELPER_PLACES_MAX]; /* an opened file's build id is its name */
};

static bool restrict_calls(void)
{
	static const int allowed[] = {
		SCMP_SYS(recvmsg),    SCMP_SYS(sendmsg), SCMP_SYS(close),      SCMP_SYS(fcntl),
		SCMP_SYS(fstat),      SCMP_SYS(pread64), SCMP_SYS(newfstatat), SCMP_SYS(mmap),
		SCMP_SYS(munmap),     SCMP_SYS(mremap),  SCMP_SYS(brk),        SCMP_SYS(madvise),
		SCMP_SYS(setitimer),  SCMP_SYS(sysinfo), SCMP_SYS(futex),      SCMP_SYS(getrandom),
		SCMP_SYS(exit_group),
	};
	scmp_filter_ctx filter = seccomp_init(SCMP_ACT_ERRNO(EPERM));
	bool is_done = filter;

	for (size_t i = 0; i < COUNT_OF(allowed) && is_done; i++)
		is_done = seccomp_rule_add(filter, SCMP_ACT_ALLOW, allowed[i], 0) == 0;
	is_done = is_done && seccomp_load(filter) == 0;
	seccomp_release(filter);
	return is_done;
}

static bool obey(struct elf_file **file, enum order order, uint64_t offset, int fd,
		 struct code_facts *facts)
{
	*facts = (struct code_facts){0};
	if (order == ORDER_OPEN) {
		elf_file_close(*file);
		*file = elf_file_open(fd);
		if (*file)
			elf_file_build_id(*file, facts->name);
	} else if (*file && order == ORDER_DEBUG) {
		elf_file_add_debug(*file, fd);
	} else if (*file) {
		elf_file_describe(*file, offset, facts);
	}
	return *file;
}

static __attribute__((noreturn)) void serve(int socket)
{
	static struct elf_file *files[HELPER_SLOTS];
	static struct reply reply;
	bool is_safe = restrict_calls() || geteuid() == NOBODY;
	struct request request;
	int fd;

	while (is_safe && fdpass_receive(socket, &request, sizeof(request), &fd, 0) > 0) {
		setitimer(ITIMER_PROF, &(struct itimerval){.it_value.tv_sec = REQUEST_CPU_SECONDS},
			  NULL);
		for (size_t i = 0; i < request.count; i++)
			reply.answer = obey(&files[request.places[i].slot], request.order,
					    request.places[i].offset, fd, &reply.facts[i])
					       ? ANSWER_DONE
					       : ANSWER_FAILED;
		fdpass_send(socket, &reply, offsetof(struct reply, facts[request.count]), -1);
	}
	_exit(0);
}

static bool is_socket(const void *socket, int fd)
{
	return fd == *(const int *)socket;
}

/* It ends when lockstep's end of the socket closes, however lockstep itself ends. */
static __attribute__((noreturn)) void keep_serving(int socket)
{
	struct rlimit data = {DATA_BYTES_MAX, DATA_BYTES_MAX};
	sigset_t timer;
	int status;

	prctl(PR_SET_NAME, "lstep-symbols");
	proc_close_fds(is_socket, &socket);
	close_fd(&(int){STDIN_FILENO});
	close_fd(&(int){STDOUT_FILENO});
	close_fd(&(int){STDERR_FILENO});
	setpriority(PRIO_PROCESS, 0, PROFILE_NICE);
	setrlimit(RLIMIT_DATA, &data);
	proc_raise_file_limit();
	/* A user namespace may lack that user. The filter of system calls must then do alone. */
	if (geteuid() == 0 && setgroups(0, NULL) == 0 && setgid(NOBODY) == 0)
		(void)!setuid(NOBODY);
	prctl(PR_SET_DUMPABLE, 0);
	sigemptyset(&timer);
	sigaddset(&timer, SIGPROF);
	sigprocmask(SIG_UNBLOCK, &timer, NULL);
	signal(SIGPROF, SIG_DFL);
	do {
		pid_t pid = fork();

		if (pid == 0)
			serve(socket);
		if (pid < 0 || waitpid(pid, &status, 0) < 0)
			break;
	} while (status != 0 &&
		 fdpass_send(socket, &(uint64_t){ANSWER_DIED}, sizeof(uint64_t), -1) == 0);
	_exit(0);
}

int helper_start(struct helper *helper)
{
	int ends[2], error;

	*helper = (struct helper){.socket = -1, .reply = xcalloc(1, sizeof(struct reply))};
	if (socketpair(AF_UNIX, SOCK_SEQPACKET | SOCK_CLOEXEC, 0, ends) < 0)
		return -errno;
	helper->pid = fork();
	if (helper->pid == 0)
		keep_serving(ends[1]);
	error = helper->pid < 0 ? -errno : 0;
	helper->socket = ends[0];
	close(ends[1]);
	return error;
}

static enum answer receive(struct helper *helper, int flags)
{
	AUTO_CLOSE int unwanted = -1;

	if (fdpass_receive(helper->socket, helper->reply, sizeof(*helper->reply), &unwanted,
			   flags) <= 0)
		return ANSWER_NONE;
	helper->deaths += helper->reply->answer == ANSWER_DIED;
	return helper->reply->answer <= ANSWER_DIED ? (enum answer)helper->reply->answer
						    : ANSWER_NONE;
}

/* A file may have taken the helper over, so nothing in a reply is trusted. */
static enum answer ask(struct helper *helper, enum order order, const struct code_place *places,
		       size_t count, int fd)
{
	struct request request = {order, .count = (uint32_t)count};
	enum answer answer;

	/* One that was killed between two requests has left word of that. */
	while (receive(helper, MSG_DONTWAIT) == ANSWER_DIED)
		continue;
	memcpy(request.places, places, count * sizeof(*places));
	answer = fdpass_send(helper->socket, &request, offsetof(struct request, places[count]),
			     fd) < 0
			 ? ANSWER_NONE
			 : receive(helper, 0);
	for (size_t i = 0; i < count; i++)
		helper->reply->facts[i].name[FUNCTION_NAME_BYTES - 1] = '\0';
	return answer;
}

bool helper_open(struct helper *helper, int slot, int fd, char id[static 2 * BUILD_ID_BYTES + 1])
{
	const char *name = helper->reply->facts->name;

	if (ask(helper, ORDER_OPEN, &(struct code_place){.slot = (uint64_t)slot}, 1, fd) !=
	    ANSWER_DONE)
		return false;
	snprintf(id, 2 * BUILD_ID_BYTES + 1, "%.*s", (int)strspn(name, "0123456789abcdef"), name);
	return true;
}

bool helper_add_debug(struct helper *helper, int slot, int fd)
{
	return ask(helper, ORDER_DEBUG, &(struct code_place){.slot = (uint64_t)slot}, 1, fd) ==
	       ANSWER_DONE;
}

const struct code_facts *helper_describe(struct helper *helper, const struct code_place *places,
					 size_t count)
{
	return ask(helper, ORDER_DESCRIBE, places, count, -1) < ANSWER_DIED ? helper->reply->facts
									    : NULL;
}

void helper_stop(struct helper *helper)
{
	/* Another child of lockstep may have a copy of the descriptor. */
	if (helper->socket >= 0)
		shutdown(helper->socket, SHUT_RDWR);
	close_fd(&helper->socket);
	if (helper->pid > 0)
		waitpid(helper->pid, NULL, 0);
	free(helper->reply);
}
