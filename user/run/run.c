#include "run/run.h"

#include <errno.h>
#include <fcntl.h>
#include <signal.h>
#include <string.h>
#include <sys/eventfd.h>
#include <sys/signalfd.h>

#include "base/clock.h"
#include "base/log.h"
#include "base/memory.h"
#include "base/proc.h"
#include "control/process/boost.h"
#include "control/timing/stay_awake.h"
#include "event/notice.h"
#include "record/declare.h"
#include "record/machine.h"
#include "record/recorder.h"
#include "run/announce.h"
#include "run/final_summary.h"
#include "run/relay.h"
#include "run/supervisor.h"
#include "run/workload_cgroups.h"

#define INPUT_BYTES (128 << 20)
#define RECORDED_BYTES (8 << 20)

struct run {
	const struct config *config;
	struct collector_specs *specs;
	struct user caller;
	struct user workload_user;
	bool realtime;
	enum stay_awake awake;
	int awake_fd;
	int scope_fd; /* keeps the workload's scope, if it has one */
	struct collectors collectors;
	struct workload workload;
	struct relay relay;
	struct supervisor supervisor;
	struct capture *capture;
	struct recorder *recorder;
	struct milestones milestones;
	json_t *machine;        /* as it was before --cpus */
	struct buffer no_tasks; /* why they are not followed */
	bool has_stuck_thread;
};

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

int run_find_users(const struct config *config, struct user *caller, struct user *workload_user)
{
	const char *name = config->user;

	*caller = *workload_user = (struct user){.uid = geteuid(), .gid = getegid()};
	user_behind_sudo(caller);
	if (!name)
		user_behind_sudo(workload_user);
	else if (user_find(name, workload_user) < 0)
		return log_fail(-ENOENT, "--user: there is no user '%s'", name);
	if (geteuid() != 0 && workload_user->uid != geteuid())
		return log_fail(-EPERM,
				"--user: only root can run the workload as another user; use sudo");
	return 0;
}

/* Idle states are part of the latency, turbo and power that are measured, so auto leaves them. */
static int stay_awake(struct run *run)
{
	run->awake = (enum stay_awake)run->config->stay_awake;
	if (run->awake == AWAKE_AUTO || run->awake == AWAKE_NEVER) {
		run->awake = AWAKE_NEVER;
		return 0;
	}
	run->awake_fd = stay_awake_open();
	if (run->awake_fd < 0)
		return log_fail(run->awake_fd,
				"--stay-awake needs /dev/cpu_dma_latency: %s; run as root with "
				"sudo, or leave it out",
				strerror(-run->awake_fd));
	if (run->awake == AWAKE_ALWAYS)
		stay_awake_set(run->awake_fd, true);
	return 0;
}

/* Without real-time priority, a late wake-up more likely waited for a CPU. */
static bool could_stay_awake(const struct run *run)
{
	const char *driver = json_string_value(json_object_get(run->machine, "cpu.idle_driver"));

	return run->config->stay_awake == AWAKE_AUTO && run->realtime && driver &&
	       strcmp(driver, "none") != 0;
}

static int open_outlets(struct run *run)
{
	struct outlets_setup setup = {
		.config = &run->config->stream,
		.owner = run->caller.uid,
		.group = run->caller.gid,
		.workload_user = run->workload_user.uid,
		.input = run->supervisor.input,
		.at_mark = {edges_read_for_mark, &run->supervisor.edges},
	};

	return outlets_open(&setup, &run->supervisor.outlets);
}

/* The source for --capture is the last. */
static struct collector *captured(const struct run *run)
{
	return &run->collectors.at[run->collectors.count - 1];
}

static bool measures_workload_cgroup(const struct run *run)
{
	for (const struct collector_spec *spec = run->specs->at;
	     spec < run->specs->at + run->specs->count; spec++)
		if (spec->source && spec->source->wants_workload_cgroup &&
		    spec->first.argv.count == 1)
			return run->workload.pid != 0;
	return false;
}

/* Tells the guardian and held.json about the workload's cgroups before they exist. */
static int guard(struct run *run)
{
	const struct outlets *outlets = run->supervisor.outlets;
	struct strings *cgroups = &run->collectors.held.cgroups;
	int error;

	if (measures_workload_cgroup(run))
		run->scope_fd = workload_cgroups_choose(&run->collectors.held,
							run->config->has_default_set);
	error = collectors_guard(&run->collectors, outlets_directory(outlets),
				 outlets_path(outlets));
	if (error == 0)
		workload_cgroups_enter(cgroups, run->workload.pid);
	return error;
}

/* Fork before any thread starts, and fork the workload before the priority or the CPUs change. */
static int start_processes(struct run *run)
{
	const struct config *config = run->config;
	const struct outlets *outlets = run->supervisor.outlets;
	struct workload_setup setup = {&config->workload, &run->workload_user,
				       outlets_path(outlets), run->relay.inputs, config->is_trial};

	if (config->capture &&
	    relay_start(&run->relay, captured(run)->channels.writers[STREAM_SAMPLES]) < 0)
		return -EAGAIN;
	if (config->workload.count > 0 && workload_prepare(&run->workload, &setup) < 0)
		return -EAGAIN;
	relay_close_inputs(&run->relay);
	if (config->capture)
		captured(run)->capture.dropped_elsewhere = &run->relay.counts->dropped;
	run->realtime = !config->control.no_realtime && boost_self(PRIORITY_TIMING) == 0 &&
			boost_self(0) == 0;
	run->machine = machine_setup("");
	if (config->cpus && sched_setaffinity(0, sizeof(config->cpu_set), &config->cpu_set) < 0)
		return log_fail(-errno, "--cpus: %s", strerror(errno));
	return guard(run);
}

static int load_tasks(struct run *run)
{
	const struct config *config = run->config;

	if (config->pid && kill((pid_t)config->pid, 0) < 0 && errno == ESRCH)
		return log_fail(-ESRCH, "--pid: there is no process %d", (int)config->pid);
	if (config->tasks == TASKS_NEVER)
		buffer_add_text(&run->no_tasks, "--tasks is never");
	else if (!config_wants_tasks(config))
		buffer_add_text(&run->no_tasks, "there is no workload");
	else
		run->supervisor.tasks =
			tasks_new(run->supervisor.input, config->arguments, &run->no_tasks);
	if (!run->supervisor.tasks && (config->tasks == TASKS_ALWAYS || config->pid))
		return log_fail(-ENOTSUP, "%s: can't follow the processes, since %s",
				config->pid ? "--pid" : "--tasks always", run->no_tasks.data);
	/* Where there is an observer, that has told of eBPF already. */
	if (!run->supervisor.tasks && config_wants_tasks(config) &&
	    !collectors_need_observer(&run->collectors))
		log_line("%s, so no process is followed; name pidstat to sample them",
			 run->no_tasks.data);
	return 0;
}

static int load_profile(struct run *run)
{
	const struct config *config = run->config;
	struct profile_setup setup = {run->supervisor.input,
				      run->supervisor.tasks,
				      {run->workload.pid, (pid_t)config->pid},
				      config->profile_rate,
				      stream_config_has_ring(&config->stream)};
	AUTO_BUFFER struct buffer note = {0};

	if (!config->profile && !config->profile_rate)
		return 0;
	if (!setup.owned.workload && !setup.owned.pid)
		return log_fail(-EINVAL, "--profile needs a command after --, or a --pid");
	run->supervisor.profile = profile_new(&setup, &note);
	if (note.size > 0)
		notice_send(run->supervisor.input, NO_COLLECTOR, "--profile: %s", note.data);
	return 0;
}

static int start_threads(struct run *run)
{
	static const char *const awakes[] = {"auto", "always", "barrier", "never"};
	struct supervisor *supervisor = &run->supervisor;
	struct timing_setup timing = {
		.collectors = &run->collectors,
		.milestones = &run->milestones,
		.sync = run->config->sync,
		.realtime = run->realtime,
		.awake_fd = run->awake == AWAKE_BARRIER ? run->awake_fd : -1,
		.slow_wake_ns = could_stay_awake(run) ? run->config->tolerance_ns / 2 : NEVER,
	};
	int error;

	declare_run(supervisor->input, run->config, &run->collectors,
		    &(struct run_conditions){run->realtime, awakes[run->awake], run->machine,
					     run->relay.pid, run->no_tasks.data});
	declare_collectors(supervisor->input, run->specs);
	announce(&(struct announcement){run->config, run->specs, &run->collectors, run->awake,
					run->realtime},
		 supervisor->input);
	error = recorder_start(&(struct recorder_setup){run->config, run->specs, supervisor->input,
							supervisor->outlets, supervisor->recorded,
							supervisor->tasks},
			       &run->recorder);
	if (error < 0)
		return error;
	run->capture = capture_new(run->collectors.at, run->collectors.count, supervisor->input);
	error = capture_start(run->capture);
	if (error < 0)
		return log_fail(error, "can't start the capture thread: %s", strerror(-error));
	error = collectors_start_threads(&run->collectors);
	if (error < 0)
		return error;
	timing.capture = run->capture;
	timing.sync.starts_at_once = config_starts_at_once(run->config);
	timing.sync.has_short_rows = run->specs->has_short_rows;
	timing.sync.needed_ns = run->specs->needed_ns;
	timing.sync.assumed_ns = run->specs->assumed_ns;
	return timing_start(&timing, &supervisor->timing);
}

static int begin(struct run *run)
{
	int error = collectors_open(&run->collectors, &run->config->control, run->specs->at,
				    run->specs->count);

	if (error == 0)
		error = stay_awake(run);
	if (error == 0)
		error = open_outlets(run);
	if (error == 0)
		error = start_processes(run);
	if (error == 0)
		error = load_tasks(run);
	if (error == 0)
		error = load_profile(run);
	/* Trials report the machine's limitations once, but failures every time. */
	log_skip_repeats(NULL);
	return error < 0 ? error : start_threads(run);
}

static bool has_no_sample(const struct run *run)
{
	return !run->milestones.has_measured_sample && run->config->workload.count == 0 &&
	       !run->supervisor.ended_by && !run->supervisor.failed;
}

static enum ending ending_of(const struct supervisor *supervisor)
{
	if (supervisor->failed)
		return END_FAILED;
	if (supervisor->ended_by)
		return END_INTERRUPTED;
	return supervisor_is_cut_short(supervisor) ? END_CUT_SHORT : END_COMPLETE;
}

/* The run is stored as far as it got, unless it failed before its first barrier. */
static void store(struct run *run)
{
	struct supervisor *supervisor = &run->supervisor;
	const char *lent_name = outlets_name(supervisor->outlets);
	AUTO_FREE char *name = lent_name ? xstrdup(lent_name) : NULL;
	json_auto_t *manifest = NULL;
	bool discard = supervisor->failed && !run->milestones.measuring_since_ns &&
		       !run->milestones.has_barrier;
	int error = outlets_close(supervisor->outlets, discard, &manifest);

	supervisor->failed |= error < 0 || final_summary_shows_loss(manifest);
	run->has_stuck_thread = error == -EINPROGRESS;
	if (!discard && !run->config->is_preview && !run->config->is_trial)
		final_summary_print(manifest, name);
}

static void end(struct run *run)
{
	struct supervisor *supervisor = &run->supervisor;

	progress_end_status(supervisor->progress);
	collectors_end(&run->collectors);
	close_fd(&run->awake_fd);
	close_fd(&run->scope_fd);
	if (!run->workload.pid)
		relay_finish(&run->relay);
	capture_finish(run->capture);
	supervisor_take_recorded(supervisor);
	supervisor_end_workload(supervisor);
	workload_reap(&run->workload);
	supervisor_end_tasks(supervisor, 0);
	supervisor->failed |= !relay_finish(&run->relay);
	if (has_no_sample(run)) {
		notice_send(supervisor->input, NO_COLLECTOR,
			    "no collector gave a sample in the measured part, so the run has "
			    "failed; try each command by itself");
		supervisor->failed = true;
	}
	if (run->recorder)
		recorder_finish(run->recorder, ending_of(supervisor));
	supervisor_take_recorded(supervisor);
	if (supervisor->outlets)
		store(run);
}

static int exit_status(const struct run *run)
{
	if (run->supervisor.failed)
		return EXIT_RUN_FAILED;
	if (run->workload.started)
		return run->workload.status;
	if (run->config->workload.count == 0)
		return 0;
	if (run->supervisor.ended_by)
		return 128 + run->supervisor.ended_by;
	return log_fail(EXIT_RUN_FAILED, "the run was over before its workload was due to start");
}

static void release(struct run *run)
{
	collectors_close(&run->collectors);
	json_decref(run->machine);
	profile_free(run->supervisor.profile);
	tasks_free(run->supervisor.tasks);
	buffer_free(&run->no_tasks);
	progress_free(run->supervisor.progress);
	first_values_free(run->supervisor.first_values);
	event_queue_free(run->supervisor.input);
	event_queue_free(run->supervisor.recorded);
	close_fd(&run->supervisor.signals);
	close_fd(&run->milestones.fd);
}

int run_execute(const struct config *config, struct collector_specs *specs)
{
	struct run run = {.config = config,
			  .specs = specs,
			  .awake_fd = -1,
			  .scope_fd = -1,
			  .workload = WORKLOAD_NONE,
			  .relay = RELAY_NONE};
	struct supervisor *supervisor = &run.supervisor;
	int status =
		run_find_users(config, &run.caller, &run.workload_user) < 0 ? EXIT_RUN_FAILED : 0;

	if (status == 0 && config->workload.count > 0)
		status = workload_check(&config->workload, &run.workload_user);
	if (status == 0) {
		fill_standard_fds();
		run.milestones.fd = eventfd(0, EFD_CLOEXEC | EFD_NONBLOCK);
		*supervisor = (struct supervisor){
			.config = config,
			.collectors = &run.collectors,
			.workload = &run.workload,
			.relay = &run.relay,
			.progress = progress_new(config, specs),
			.input = event_queue_new(INPUT_BYTES, LOSS_RECORDER),
			.first_values = first_values_new(specs),
			.recorded = event_queue_new(RECORDED_BYTES, LOSS_READER),
			.milestones = &run.milestones,
			.signals = take_over_signals(),
			.has_short_rows = specs->has_short_rows,
		};
		supervisor->edges = (struct edges){&run.collectors, supervisor->input,
						   .lock = PTHREAD_MUTEX_INITIALIZER};
		supervisor->failed = begin(&run) < 0;
		if (!supervisor->failed) {
			supervisor_run(supervisor);
			supervisor->failed |= timing_join(supervisor->timing) == SYNC_FAILED;
			supervisor->timing = NULL;
		}
		end(&run);
		status = exit_status(&run);
		if (supervisor_owes_sigint(supervisor))
			proc_die_of(SIGINT);
		/* Such a thread may wake at any time, and use the queues and the config. */
		if (run.has_stuck_thread || collectors_have_stuck_thread(&run.collectors))
			_exit(status);
		release(&run);
	}
	user_free(&run.caller);
	user_free(&run.workload_user);
	return status;
}
