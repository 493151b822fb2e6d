#include "run/run.h"

#include <errno.h>
#include <signal.h>
#include <string.h>
#include <sys/eventfd.h>

#include "base/clock.h"
#include "base/log.h"
#include "base/memory.h"
#include "base/proc.h"
#include "event/notice.h"
#include "record/declare.h"
#include "record/recorder.h"
#include "run/equipment.h"
#include "run/final_summary.h"
#include "run/relay.h"
#include "run/supervisor.h"

#define INPUT_BYTES (128 << 20)
#define RECORDED_BYTES (8 << 20)

struct run {
	const struct config *config;
	struct collector_specs *specs;
	struct equipment *equipment;
	struct collectors *collectors; /* the equipment's */
	struct workload workload;
	struct relay relay;
	struct supervisor supervisor;
	struct capture *capture;
	struct recorder *recorder;
	struct milestones milestones;
	bool keeps_collectors, has_stuck_thread;
};

/* Without real-time priority, a late wake-up more likely waited for a CPU. */
static bool could_stay_awake(const struct run *run)
{
	const char *driver =
		json_string_value(json_object_get(run->equipment->machine, "cpu.idle_driver"));

	return run->config->stay_awake == AWAKE_AUTO && run->equipment->realtime && driver &&
	       strcmp(driver, "none") != 0;
}

static int open_outlets(struct run *run)
{
	struct outlets_setup setup = {
		.config = &run->config->stream,
		.owner = run->equipment->caller.uid,
		.group = run->equipment->caller.gid,
		.workload_user = run->equipment->workload_user.uid,
		.input = run->supervisor.input,
		.at_mark = {edges_read_for_mark, &run->supervisor.edges},
	};

	return outlets_open(&setup, &run->supervisor.outlets);
}

/* The source for --capture is the last. */
static struct collector *captured(const struct run *run)
{
	return &run->collectors->at[run->collectors->count - 1];
}

static int start_processes(struct run *run)
{
	const struct config *config = run->config;
	const struct outlets *outlets = run->supervisor.outlets;
	struct workload_setup setup = {
		&config->workload,     &run->equipment->starter, &run->collectors->held.cgroups,
		outlets_path(outlets), run->relay.inputs,        config->is_trial};
	int error;

	if (config->capture &&
	    relay_start(&run->relay, captured(run)->channels.writers[STREAM_SAMPLES]) < 0)
		return -EAGAIN;
	if (config->capture)
		captured(run)->capture.dropped_elsewhere = &run->relay.counts->dropped;
	error = equipment_guard(run->equipment, outlets_directory(outlets), outlets_path(outlets));
	if (error == 0 && config->workload.count > 0)
		error = workload_prepare(&run->workload, &setup);
	relay_close_inputs(&run->relay);
	run->supervisor.owned.workload = run->workload.pid;
	return error;
}

static int load_tasks(struct run *run)
{
	int error = equipment_load_tasks(run->equipment);

	run->supervisor.tasks =
		tasks_new(run->supervisor.input, run->equipment->probe, run->config->arguments);
	return error;
}

static int load_profile(struct run *run)
{
	const struct config *config = run->config;
	struct equipment *equipment = run->equipment;
	struct profile_setup setup = {run->supervisor.input, run->supervisor.tasks,
				      run->supervisor.owned, config->profile_rate,
				      stream_config_has_ring(&config->stream)};
	AUTO_BUFFER struct buffer note = {0};

	if (!config->profile && !config->profile_rate)
		return 0;
	if (!setup.owned.workload && !setup.owned.pid)
		return log_fail(-EINVAL, "--profile needs a command after --, or a --pid");
	equipment->profile = equipment->profile ?: profile_new();
	if (profile_prepare(equipment->profile, &setup, &note))
		run->supervisor.profile = equipment->profile;
	if (note.size > 0)
		notice_send(run->supervisor.input, NO_COLLECTOR, "--profile: %s", note.data);
	return 0;
}

static int start_threads(struct run *run)
{
	static const char *const awakes[] = {"auto", "always", "barrier", "never"};
	struct supervisor *supervisor = &run->supervisor;
	struct timing_setup timing = {
		.collectors = run->collectors,
		.milestones = &run->milestones,
		.sync = run->config->sync,
		.realtime = run->equipment->realtime,
		.awake_fd = run->equipment->awake == AWAKE_BARRIER ? run->equipment->awake_fd : -1,
		.slow_wake_ns = could_stay_awake(run) ? run->config->tolerance_ns / 2 : NEVER,
	};
	int error;

	declare_run(supervisor->input, run->config, run->collectors,
		    &(struct run_conditions){run->equipment->realtime,
					     awakes[run->equipment->awake], run->equipment->machine,
					     run->equipment->devices, run->relay.pid,
					     run->equipment->no_tasks.data});
	declare_collectors(supervisor->input, run->specs);
	error = recorder_start(&(struct recorder_setup){run->config, run->specs, supervisor->input,
							supervisor->outlets, supervisor->recorded,
							supervisor->tasks,
							supervisor->spares_workload},
			       &run->recorder);
	if (error < 0)
		return error;
	run->capture = capture_new(run->collectors->at, run->collectors->count, supervisor->input);
	error = capture_start(run->capture);
	if (error < 0)
		return log_fail(error, "can't start the capture thread: %s", strerror(-error));
	error = collectors_start_threads(run->collectors);
	if (error < 0)
		return error;
	timing.capture = run->capture;
	timing.is_memory_locked = run->equipment->is_memory_locked;
	run->equipment->is_memory_locked = true;
	timing.sync.starts_at_once = config_starts_at_once(run->config);
	timing.sync.has_short_rows = run->specs->has_short_rows;
	timing.sync.needed_ns = run->specs->needed_ns;
	timing.sync.assumed_ns = run->specs->assumed_ns;
	return timing_start(&timing, &supervisor->timing);
}

static int begin(struct run *run)
{
	int error = equipment_open_collectors(run->equipment, run->specs);

	run->supervisor.progress = run->equipment->progress;
	run->supervisor.first_values = run->equipment->first_values;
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
		final_summary_print(manifest, name, !run->config->has_default_set);
}

static void end(struct run *run)
{
	struct supervisor *supervisor = &run->supervisor;

	progress_end_status(supervisor->progress);
	run->keeps_collectors = !supervisor->failed && !supervisor->ended_by &&
				equipment_can_keep_collectors(run->equipment);
	if (run->keeps_collectors)
		collectors_rest(run->collectors);
	else
		equipment_end_collectors(run->equipment);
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
	if (run->equipment->has_commands_between)
		profile_close_files(run->equipment->profile);
	relay_free(&run->relay);
	tasks_free(run->supervisor.tasks);
	event_queue_free(run->supervisor.input);
	event_queue_free(run->supervisor.recorded);
	close_fd(&run->milestones.fd);
}

int run_with(struct equipment *equipment, struct collector_specs *specs, pid_t service)
{
	const struct config *config = equipment->config;
	struct run run = {config,
			  specs,
			  equipment,
			  &equipment->collectors,
			  .workload = WORKLOAD_NONE,
			  .relay = RELAY_NONE};
	struct supervisor *supervisor = &run.supervisor;
	int status = config->workload.count > 0
			     ? workload_check(&config->workload, &equipment->workload_user)
			     : 0;

	if (status != 0)
		return status;
	run.milestones.fd = eventfd(0, EFD_CLOEXEC | EFD_NONBLOCK);
	*supervisor = (struct supervisor){
		.config = config,
		.collectors = run.collectors,
		.workload = &run.workload,
		.relay = &run.relay,
		.input = event_queue_new(INPUT_BYTES, LOSS_RECORDER),
		.recorded = event_queue_new(RECORDED_BYTES, LOSS_READER),
		.milestones = &run.milestones,
		.owned = {.pid = (pid_t)config->pid, .service = service},
		.signals = equipment->signals,
		.has_short_rows = specs->has_short_rows,
		.spares_workload = config->is_trial && specs->has_short_rows,
	};
	supervisor->edges = (struct edges){run.collectors, supervisor->input,
					   .lock = PTHREAD_MUTEX_INITIALIZER};
	supervisor->failed = begin(&run) < 0;
	if (!supervisor->failed) {
		supervisor_run(supervisor);
		supervisor->failed |= timing_join(supervisor->timing) == SYNC_FAILED;
		supervisor->timing = NULL;
	}
	end(&run);
	status = exit_status(&run);
	if (supervisor_owes_sigint(supervisor)) {
		equipment_end_collectors(equipment);
		starter_close(&equipment->starter);
		proc_die_of(SIGINT);
	}
	/* Such a thread may wake at any time, and use the queues and the config. */
	if (run.has_stuck_thread ||
	    (!run.keeps_collectors && !equipment_close_collectors(equipment)))
		_exit(status);
	release(&run);
	return status;
}

int run_execute(const struct config *config, struct collector_specs *specs)
{
	struct equipment equipment = {.config = config};
	int status = EXIT_RUN_FAILED;

	if (equipment_open(&equipment) == 0) {
		equipment_review(&equipment);
		status = run_with(&equipment, specs, 0);
	}
	equipment_close(&equipment);
	return status;
}
