#include "run/workload.h"

#include <errno.h>
#include <string.h>
#include <sys/socket.h>
#include <sys/wait.h>

#include "base/log.h"
#include "base/memory.h"
#include "base/proc.h"
#include "control/guardian/terminate.h"
#include "run/inheritance.h"
#include "run/pipelines/pipelines.h"
#include "run/workload_cgroups.h"

int workload_check(const struct strings *argv, const struct user *user)
{
	const char *program = argv->items[0];
	AUTO_FREE char *path = inheritance_which(user, program);

	if (path)
		return 0;
	if (strchr(program, '/') && access(program, F_OK) == 0)
		return log_fail(126, "can't run the workload %s: it is not an executable file",
				program);
	return log_fail(127, "can't run the workload %s: %s", program,
			strchr(program, '/') ? "there is no such file" : "it is not on the PATH");
}

/* A process that is born in a cgroup may be killed at once, where cgroup.kill was once used. */
static int make_process(const struct starter *starter, struct start_order order,
			struct started *started)
{
	int socket = starter_make(starter, &order, started);

	if (socket >= 0 || order.cgroups->count == 0)
		return socket;
	order.cgroups = &(struct strings){0};
	return starter_make(starter, &order, started);
}

int workload_prepare(struct workload *workload, const struct workload_setup *setup)
{
	AUTO_STRINGS struct strings watched = {0}, cgroups = {0};
	struct started started;

	if (setup->checks_pipelines)
		workload->stage_reports = pipelines_watch(setup->argv, &watched);
	if (workload_cgroups_create(setup->cgroups, &cgroups) < 0)
		return -EEXIST;
	workload->socket = make_process(setup->starter,
					(struct start_order){watched.items ? &watched : setup->argv,
							     &cgroups,
							     setup->run_path,
							     {setup->outputs[0], setup->outputs[1],
							      workload->stage_reports}},
					&started);
	if (workload->socket < 0)
		return log_fail(workload->socket, "can't fork the workload: %s",
				strerror(-workload->socket));
	workload->pid = started.pid;
	workload->pidfd = proc_pidfd(workload->pid);
	workload_cgroups_enter(&cgroups, &started, setup->starter->pid);
	return 0;
}

void workload_start(struct workload *workload, pid_t guardian)
{
	workload->started = true;
	workload->meter = meter_start(workload->pid, guardian);
	send(workload->socket, "", 1, MSG_NOSIGNAL);
}

void workload_signal(const struct workload *workload, int signal)
{
	if (workload->pid && workload->started)
		kill(workload->pid, signal);
}

void workload_signal_tree(const struct workload *workload, int signal)
{
	if (workload->pid && workload->started)
		terminate_signal_tree(workload->pid, signal);
}

void workload_reap(struct workload *workload)
{
	AUTO_CLOSE int socket = take_fd(&workload->socket);
	AUTO_CLOSE int stage_reports = take_fd(&workload->stage_reports);
	struct rusage usage = {0};
	int status = 0;

	close_fd(&workload->pidfd);
	if (!workload->pid)
		return;
	if (workload->started)
		meter_wait(workload->meter);
	else
		kill(workload->pid, SIGKILL);
	wait4(workload->pid, &status, 0, &usage);
	workload->status = proc_shell_status(status);
	if (workload->status == 0 && stage_reports >= 0)
		workload->status = pipelines_failure(stage_reports);
	workload->cost.status = workload->status;
	workload->cost.signal = WIFSIGNALED(status) ? WTERMSIG(status) : 0;
	workload->has_cost =
		workload->started && meter_finish(workload->meter, socket, &usage, &workload->cost);
	workload->pid = 0;
}
