#include "run/equipment.h"

#include <errno.h>
#include <fcntl.h>
#include <signal.h>
#include <string.h>
#include <sys/signalfd.h>

#include "base/clock.h"
#include "base/log.h"
#include "base/memory.h"
#include "control/process/boost.h"
#include "record/devices.h"
#include "record/machine.h"
#include "run/users.h"
#include "tasks/probe.h"

/* Describing the machine takes a millisecond, so short runs in a row share one description. */
#define DESCRIPTION_LASTS_NS SECOND

/*
 * A closed standard descriptor would be reused by the next file opened, which would then get our
 * messages.
 */
static void fill_standard_fds(void)
{
	int fd;

	while ((fd = open("/dev/null", O_RDWR)) >= 0 && fd <= STDERR_FILENO)
		;
	close_fd(&fd);
}

/* Every thread inherits the mask. A SIGHUP that the caller ignores, as nohup does, stays so. */
static int take_over_signals(void)
{
	sigset_t taken, blocked;
	struct sigaction hangup;

	sigemptyset(&taken);
	for (const int *number = (const int[]){SIGINT, SIGQUIT, SIGTERM, SIGTSTP, SIGUSR1, 0};
	     *number; number++)
		sigaddset(&taken, *number);
	if (sigaction(SIGHUP, NULL, &hangup) == 0 && hangup.sa_handler != SIG_IGN)
		sigaddset(&taken, SIGHUP);
	blocked = taken;
	for (const int *number = (const int[]){SIGPIPE, SIGTTOU, SIGXFSZ, 0}; *number; number++)
		sigaddset(&blocked, *number);
	sigaction(SIGCHLD, &(struct sigaction){.sa_handler = SIG_DFL}, NULL);
	sigprocmask(SIG_BLOCK, &blocked, NULL);
	return signalfd(-1, &taken, SFD_CLOEXEC | SFD_NONBLOCK);
}

int equipment_open(struct equipment *equipment)
{
	const struct config *config = equipment->config;
	int error = run_find_users(config, &equipment->caller, &equipment->workload_user);

	equipment->signals = -1;
	equipment->starter = STARTER_NONE;
	if (error < 0)
		return error;
	fill_standard_fds();
	equipment->signals = take_over_signals();
	if (config->workload.count > 0)
		error = starter_open(&equipment->starter, &equipment->workload_user);
	sched_getaffinity(0, sizeof(equipment->cpus), &equipment->cpus);
	equipment->realtime = !config->control.no_realtime && boost_self(PRIORITY_TIMING) == 0 &&
			      boost_self(0) == 0;
	return error;
}

bool equipment_drop_collectors(struct equipment *equipment)
{
	struct collecting *collecting = equipment->collecting;

	equipment->collecting = NULL;
	return collecting_free(collecting);
}

static bool replace(json_t **old, json_t *new)
{
	bool differs = !json_equal(*old, new);

	json_decref(*old);
	*old = new;
	return differs;
}

/* Returns whether it has changed. */
static bool describe_machine(struct equipment *equipment)
{
	bool has_changed = replace(&equipment->machine, machine_setup(""));

	equipment->described_ns = clock_now_ns();
	return replace(&equipment->devices, devices_describe("")) || has_changed;
}

void equipment_review(struct equipment *equipment, bool follows_other_work)
{
	bool is_old = !equipment->machine || equipment->series == SERIES_WITH_COMMANDS ||
		      clock_now_ns() - equipment->described_ns >= DESCRIPTION_LASTS_NS;

	if (equipment->config->cpus)
		sched_setaffinity(0, sizeof(equipment->cpus), &equipment->cpus);
	if (is_old && describe_machine(equipment)) {
		equipment_drop_collectors(equipment);
		profile_free(equipment->profile);
		equipment->profile = NULL;
	}
	if (equipment->collecting && !collecting_resume(equipment->collecting, follows_other_work))
		equipment_drop_collectors(equipment);
	if (equipment->collecting && is_old)
		equipment->collecting->is_memory_locked = false;
}

int equipment_limit_cpus(const struct equipment *equipment)
{
	const struct config *config = equipment->config;

	if (config->cpus && sched_setaffinity(0, sizeof(config->cpu_set), &config->cpu_set) < 0)
		return log_fail(-errno, "--cpus: %s", strerror(errno));
	return 0;
}

int equipment_load_tasks(struct equipment *equipment)
{
	const struct config *config = equipment->config;
	struct buffer *why = &equipment->no_tasks;

	if (config->pid && kill((pid_t)config->pid, 0) < 0 && errno == ESRCH)
		return log_fail(-ESRCH, "--pid: there is no process %d", (int)config->pid);
	if (equipment->probe || why->size > 0)
		return 0;
	if (config->tasks == TASKS_NEVER)
		buffer_add_text(why, "--tasks is never");
	else if (!config_wants_tasks(config))
		buffer_add_text(why, "there is no workload");
	else
		equipment->probe = probe_load(config->arguments, why);
	if (!equipment->probe && (config->tasks == TASKS_ALWAYS || config->pid))
		return log_fail(-ENOTSUP, "%s: can't follow the processes, since %s",
				config->pid ? "--pid" : "--tasks always", why->data);
	/* Where there is an observer, that has told of eBPF already. */
	if (!equipment->probe && config_wants_tasks(config) &&
	    !collectors_need_observer(&equipment->collecting->collectors))
		log_line("%s, so no process is followed; name pidstat to sample them", why->data);
	return 0;
}

void equipment_list_children(const struct equipment *equipment,
			     pid_t children[static EQUIPMENT_CHILDREN])
{
	*children++ = equipment->starter.pid;
	if (equipment->collecting)
		*children++ = equipment->collecting->collectors.held.guardian.pid;
	if (equipment->profile)
		*children++ = profile_helper(equipment->profile);
	*children = 0;
}

void equipment_close(struct equipment *equipment)
{
	starter_close(&equipment->starter);
	probe_free(equipment->probe);
	equipment_drop_collectors(equipment);
	profile_free(equipment->profile);
	buffer_free(&equipment->no_tasks);
	json_decref(equipment->machine);
	json_decref(equipment->devices);
	close_fd(&equipment->signals);
	user_free(&equipment->caller);
	user_free(&equipment->workload_user);
}
