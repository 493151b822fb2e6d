#include "control/collector/activity.h"

#include <fcntl.h>
#include <string.h>
#include <sys/socket.h>

#include "base/clock.h"
#include "base/compat.h"
#include "base/file.h"
#include "base/memory.h"
#include "base/number.h"
#include "base/text.h"

/* A server opens its sockets early. */
#define DESCRIPTORS_MAX 256

static int socket_option(int fd, int name)
{
	int value = 0;

	getsockopt(fd, SOL_SOCKET, name, &value, &(socklen_t){sizeof(value)});
	return value;
}

static void look_at_socket(int pidfd, int number, struct activity *activity)
{
	AUTO_CLOSE int fd = (int)syscall(SYS_pidfd_getfd, pidfd, number, 0);

	activity->listens |= socket_option(fd, SO_ACCEPTCONN) != 0;
	activity->is_connected |= socket_option(fd, SO_TYPE) == SOCK_STREAM;
}

/* Skips the standard streams, which may be sockets of the parent, such as the journal's. */
static void look_at_descriptors(pid_t pid, struct activity *activity)
{
	AUTO_CLOSE int pidfd = proc_pidfd(pid);

	for (int number = STDERR_FILENO + 1, unused = 0; number < DESCRIPTORS_MAX && unused < 16;
	     number++) {
		char path[48], target[32] = "";

		snprintf(path, sizeof(path), "/proc/%d/fd/%d", pid, number);
		unused = readlink(path, target, sizeof(target) - 1) < 0 ? unused + 1 : 0;
		if (text_starts_with(target, "socket:"))
			look_at_socket(pidfd, number, activity);
		activity->awaits_events |= strcmp(target, "anon_inode:inotify") == 0 ||
					   strcmp(target, "anon_inode:bpf-map") == 0;
	}
}

static void look_at_thread(pid_t tid, struct activity *activity)
{
	char path[48], text[256];
	const char *last;
	long call;

	snprintf(path, sizeof(path), "/proc/%d/schedstat", tid);
	last = file_read_small(path, text, sizeof(text)) > 0 ? strrchr(text, ' ') : NULL;
	activity->wakes += last ? strtoll(last, NULL, 10) : 0;
	snprintf(path, sizeof(path), "/proc/%d/syscall", tid);
	call = file_read_small(path, text, sizeof(text)) > 0 ? strtol(text, NULL, 10) : -1;
	activity->has_sleeper |= call == SYS_clock_nanosleep || call == SYS_nanosleep;
}

struct activity activity_of(const struct process_tree *tree)
{
	struct activity activity = {.cpu_ns = process_tree_cpu_ns(tree)};
	struct proc_stat stat;

	for (int i = 0; i < tree->process_count; i++) {
		if (proc_stat(tree->processes[i], &stat) == 0)
			activity.cpu_ns += stat.children_ticks * (SECOND / sysconf(_SC_CLK_TCK));
		look_at_descriptors(tree->processes[i], &activity);
	}
	for (int i = 0; i < tree->thread_count; i++)
		look_at_thread(tree->threads[i], &activity);
	return activity;
}
