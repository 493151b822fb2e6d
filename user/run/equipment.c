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
#include "run/workload_cgroups.h"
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

	equipment->signals = equipment->awake_fd = equipment->scope_fd = -1;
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

static void drop_collectors(struct equipment *equipment)
{
	equipment_end_collectors(equipment);
	equipment_close_collectors(equipment);
}

static bool replace(json_t **old, json_t *new)
{
	bool differs = !json_equal(*old, new);

	json_decref(*old);
	*old = new;
	return differs;
}

void equipment_review(struct equipment *equipment)
{
	bool has_changed;

	if (equipment->config->cpus)
		sched_setaffinity(0, sizeof(equipment->cpus), &equipment->cpus);
	if (equipment->machine && !equipment->has_commands_between &&
	    clock_now_ns() - equipment->described_ns < DESCRIPTION_LASTS_NS)
		return;
	equipment->described_ns = clock_now_ns();
	equipment->is_memory_locked = false;
	has_changed = replace(&equipment->machine, machine_setup(""));
	has_changed |= replace(&equipment->devices, devices_describe(""));
	if (!has_changed)
		return;
	drop_collectors(equipment);
	profile_free(equipment->profile);
	equipment->profile = NULL;
}

/* Idle states are part of the latency, turbo and power that are measured, so auto leaves them. */
static int stay_awake(struct equipment *equipment)
{
	equipment->awake = (enum stay_awake)equipment->config->stay_awake;
	if (equipment->awake == AWAKE_AUTO || equipment->awake == AWAKE_NEVER) {
		equipment->awake = AWAKE_NEVER;
		return 0;
	}
	equipment->awake_fd = stay_awake_open();
	if (equipment->awake_fd < 0)
		return log_fail(equipment->awake_fd,
				"--stay-awake needs /dev/cpu_dma_latency: %s; run as root with "
				"sudo, or leave it out",
				strerror(-equipment->awake_fd));
	if (equipment->awake == AWAKE_ALWAYS)
		stay_awake_set(equipment->awake_fd, true);
	return 0;
}

int equipment_open_collectors(struct equipment *equipment, struct collector_specs *specs)
{
	if (equipment->specs)
		return 0;
	equipment->specs = specs;
	equipment->progress = progress_new(equipment->config, specs);
	equipment->first_values = first_values_new(specs);
	equipment->is_memory_locked = false;
	return collectors_open(&equipment->collectors, &equipment->config->control, specs->at,
			       specs->count)
		       ?: stay_awake(equipment);
}

static bool measures_workload_cgroup(const struct equipment *equipment)
{
	const struct collector_specs *specs = equipment->specs;

	for (const struct collector_spec *spec = specs->at; spec < specs->at + specs->count; spec++)
		if (spec->source && spec->source->wants_workload_cgroup &&
		    spec->first.argv.count == 1)
			return equipment->config->workload.count > 0;
	return false;
}

/* Tells the guardian and held.json about the workload's cgroups before they exist. */
int equipment_guard(struct equipment *equipment, int directory, const char *path)
{
	const struct config *config = equipment->config;
	struct collectors *collectors = &equipment->collectors;

	if (config->cpus && sched_setaffinity(0, sizeof(config->cpu_set), &config->cpu_set) < 0)
		return log_fail(-errno, "--cpus: %s", strerror(errno));
	if (collectors->guardian >= 0) {
		collectors_serve_next(collectors, directory);
		return 0;
	}
	if (measures_workload_cgroup(equipment))
		equipment->scope_fd =
			workload_cgroups_choose(&collectors->held, config->has_default_set);
	return collectors_guard(collectors, directory, path);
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
	    !collectors_need_observer(&equipment->collectors))
		log_line("%s, so no process is followed; name pidstat to sample them", why->data);
	return 0;
}

/* What the user has pointed a collector at may be something that --prepare or a service makes. */
static bool may_depend_on_commands(const struct equipment *equipment)
{
	const struct config *config = equipment->config;

	if (!equipment->has_commands_between || config->has_default_set)
		return false;
	ARRAY_EACH (asked, config->collectors)
		if (asked->args)
			return true;
	return false;
}

bool equipment_can_keep_collectors(const struct equipment *equipment)
{
	return equipment->is_for_series && equipment->specs->has_short_rows &&
	       !equipment->config->control.pin && !may_depend_on_commands(equipment) &&
	       collectors_are_at_rest(&equipment->collectors);
}

void equipment_end_collectors(struct equipment *equipment)
{
	if (equipment->specs)
		collectors_end(&equipment->collectors);
	close_fd(&equipment->awake_fd);
	close_fd(&equipment->scope_fd);
}

bool equipment_close_collectors(struct equipment *equipment)
{
	if (!equipment->specs)
		return true;
	if (collectors_have_stuck_thread(&equipment->collectors))
		return false;
	collectors_close(&equipment->collectors);
	progress_free(equipment->progress);
	first_values_free(equipment->first_values);
	equipment->specs = NULL;
	return true;
}

void equipment_list_children(const struct equipment *equipment,
			     pid_t children[static EQUIPMENT_CHILDREN])
{
	*children++ = equipment->starter.pid;
	if (equipment->specs)
		*children++ = equipment->collectors.held.guardian.pid;
	if (equipment->profile)
		*children++ = profile_helper(equipment->profile);
	*children = 0;
}

void equipment_close(struct equipment *equipment)
{
	starter_close(&equipment->starter);
	probe_free(equipment->probe);
	drop_collectors(equipment);
	profile_free(equipment->profile);
	buffer_free(&equipment->no_tasks);
	json_decref(equipment->machine);
	json_decref(equipment->devices);
	close_fd(&equipment->signals);
	user_free(&equipment->caller);
	user_free(&equipment->workload_user);
}
