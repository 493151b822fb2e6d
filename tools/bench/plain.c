/*
 * The obvious method, as a contender: hear of a sample through inotify, compute the delay that
 * would put the next on the grid, and pause the tool for that long, once, right away.
 *
 * usage: plain PERIOD_NS SECONDS DIRECTORY COMMAND...      Each COMMAND is a shell line.
 */
#include <fcntl.h>
#include <poll.h>
#include <signal.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/inotify.h>
#include <sys/prctl.h>
#include <sys/wait.h>
#include <time.h>
#include <unistd.h>

#define TOOLS_MAX 256

struct tool {
	pid_t pid;
	int watch;
	int64_t wrote_ns, pause_ns, resume_ns, delay_ns;
};

static int64_t now_ns(void)
{
	struct timespec now;

	clock_gettime(CLOCK_REALTIME, &now);
	return now.tv_sec * 1000000000 + now.tv_nsec;
}

static void launch(struct tool *tool, int inotify, const char *directory, int index,
		   const char *command)
{
	char path[4096], line[4096];
	int fd;

	snprintf(path, sizeof(path), "%s/%d.log", directory, index);
	snprintf(line, sizeof(line), "exec %s", command);
	fd = open(path, O_WRONLY | O_CREAT | O_TRUNC | O_CLOEXEC, 0644);
	tool->watch = inotify_add_watch(inotify, path, IN_MODIFY);
	tool->pid = fork();
	if (tool->pid == 0) {
		prctl(PR_SET_PDEATHSIG, SIGKILL);
		dup2(fd, STDOUT_FILENO);
		dup2(fd, STDERR_FILENO);
		execl("/bin/sh", "sh", "-c", line, NULL);
		_exit(127);
	}
	if (tool->pid < 0)
		exit(1);
	close(fd);
}

static void hear(struct tool *tool, int64_t period_ns)
{
	int64_t time_ns = now_ns();

	if (time_ns - tool->wrote_ns > period_ns / 4 && !tool->resume_ns) {
		tool->delay_ns = period_ns - time_ns % period_ns;
		tool->pause_ns = time_ns + period_ns / 100;
	}
	tool->wrote_ns = time_ns;
}

static void act(struct tool *tool)
{
	if (tool->pause_ns && now_ns() >= tool->pause_ns) {
		kill(tool->pid, SIGSTOP);
		tool->resume_ns = tool->pause_ns + tool->delay_ns;
		tool->pause_ns = 0;
	}
	if (tool->resume_ns && now_ns() >= tool->resume_ns) {
		kill(tool->pid, SIGCONT);
		tool->resume_ns = 0;
	}
}

int main(int argc, char **argv)
{
	static struct tool tools[TOOLS_MAX];
	int inotify = inotify_init1(IN_NONBLOCK | IN_CLOEXEC);
	int count = argc - 4;
	int64_t period_ns = count > 0 ? strtoll(argv[1], NULL, 10) : 0;
	int64_t end_ns;

	if (period_ns <= 0 || count > TOOLS_MAX)
		return 2;
	end_ns = now_ns() + (int64_t)(strtod(argv[2], NULL) * 1e9);
	for (int i = 0; i < count; i++)
		launch(&tools[i], inotify, argv[3], i, argv[4 + i]);
	while (now_ns() < end_ns) {
		int64_t next_ns = end_ns;
		struct inotify_event event;

		for (struct tool *tool = tools; tool < tools + count; tool++) {
			act(tool);
			if ((tool->pause_ns | tool->resume_ns) &&
			    (tool->pause_ns | tool->resume_ns) < next_ns)
				next_ns = tool->pause_ns | tool->resume_ns;
		}
		next_ns = next_ns > now_ns() + 1000 ? next_ns - now_ns() : 0;
		ppoll(&(struct pollfd){.fd = inotify, .events = POLLIN}, 1,
		      &(struct timespec){next_ns / 1000000000, next_ns % 1000000000}, NULL);
		while (read(inotify, &event, sizeof(event)) > 0)
			for (struct tool *tool = tools; tool < tools + count; tool++)
				if (tool->watch == event.wd)
					hear(tool, period_ns);
	}
	for (int i = 0; i < count; i++) {
		kill(tools[i].pid, SIGKILL);
		waitpid(tools[i].pid, NULL, 0);
	}
	return 0;
}
