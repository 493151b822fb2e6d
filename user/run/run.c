#include "run/run.h"

#include <errno.h>
#include <signal.h>
#include <string.h>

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

struct run {
	const struct config *config;
	struct equipment *equipment;
	struct collecting *collecting; /* the equipment's */
	struct workload workload;
	struct relay relay;
	struct supervisor supervisor;
	struct recorder *recorder;
	struct buffer profile_note;
	bool keeps_collectors, has_stuck_thread;
};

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
	return &run->supervisor.collectors->at[run->supervisor.collectors->count - 1];
}

static int start_processes(struct run *run)
{
	const struct config *config = run->config;
	const struct outlets *outlets = run->supervisor.outlets;
	struct workload_setup setup = {&config->workload,
				       &run->equipment->starter,
				       &run->supervisor.collectors->held.cgroups,
				       outlets_path(outlets),
				       run->relay.inputs,
				       config->is_trial};
	int error;

	if (config->capture &&
	    relay_start(&run->relay, captured(run)->channels.writers[STREAM_SAMPLES]) < 0)
		return -EAGAIN;
	if (config->capture)
		captured(run)->capture.dropped_elsewhere = &run->relay.counts->dropped;
	error = equipment_limit_cpus(run->equipment)
			?: collecting_guard(run->collecting, outlets_directory(outlets),
					    outlets_path(outlets));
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

	if (!config->profile && !config->profile_rate)
		return 0;
	if (!setup.owned.workload && !setup.owned.pid)
		return log_fail(-EINVAL, "--profile needs a command after --, or a --pid");
	equipment->profile = equipment->profile ?: profile_new();
	if (profile_prepare(equipment->profile, &setup, &run->profile_note))
		run->supervisor.profile = equipment->profile;
	return 0;
}

static void declare(const struct run *run)
{
	static const char *const awakes[] = {"auto", "always", "barrier", "never"};
	const struct equipment *equipment = run->equipment;
	const struct collecting *collecting = run->collecting;

	declare_run(collecting->input, run->config, &collecting->collectors,
		    &(struct run_conditions){equipment->realtime, awakes[collecting->awake],
					     equipment->machine, equipment->devices, run->relay.pid,
					     equipment->no_tasks.data});
	/* Those that still run are in the checkpoint. */
	if (!collecting->timing)
		declare_collectors(collecting->input, collecting->specs);
	if (run->profile_note.size > 0)
		notice_send(collecting->input, NO_COLLECTOR, "--profile: %s",
			    run->profile_note.data);
}

static int start_threads(struct run *run)
{
	struct supervisor *supervisor = &run->supervisor;
	struct collecting *collecting = run->collecting;
	const char *driver =
		json_string_value(json_object_get(run->equipment->machine, "cpu.idle_driver"));
	int error;

	declare(run);
	error = recorder_start(&(struct recorder_setup){run->config, collecting->specs,
							supervisor->input, supervisor->outlets,
							supervisor->recorded, supervisor->tasks,
							supervisor->spares_workload,
							collecting->cutter},
			       &run->recorder)
			?: collecting_start(collecting, run->equipment->realtime,
					    driver && strcmp(driver, "none") != 0);
	supervisor->timing = collecting->timing;
	return error;
}

static int open_collectors(struct run *run, struct collector_specs *specs)
{
	struct equipment *equipment = run->equipment;
	struct supervisor *supervisor = &run->supervisor;
	int error = equipment->collecting ? 0
					  : collecting_open(run->config, specs, equipment->series,
							    &equipment->collecting);
	struct collecting *collecting = run->collecting = equipment->collecting;

	supervisor->collectors = &collecting->collectors;
	supervisor->cutter = collecting->cutter;
	supervisor->progress = collecting->progress;
	supervisor->input = collecting->input;
	supervisor->first_values = collecting->first_values;
	supervisor->recorded = collecting->recorded;
	supervisor->milestones = &collecting->milestones;
	supervisor->edges = (struct edges){&collecting->collectors, collecting->input,
					   .lock = PTHREAD_MUTEX_INITIALIZER};
	supervisor->has_short_rows = specs->has_short_rows;
	supervisor->spares_workload =
		run->config->is_trial && (specs->has_short_rows || collecting->cutter);
	return error;
}

static int begin(struct run *run, struct collector_specs *specs)
{
	int error = open_collectors(run, specs);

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

static void measure(struct run *run)
{
	struct supervisor *supervisor = &run->supervisor;

	if (!supervisor->failed)
		supervisor_run(supervisor);
	if (supervisor->milestones->is_cut && !supervisor->failed && !supervisor->ended_by)
		return;
	supervisor->failed |= collecting_stop_timing(run->collecting);
	supervisor->timing = NULL;
}

static bool has_no_sample(const struct run *run)
{
	return !run->collecting->milestones.has_measured_sample &&
	       run->config->workload.count == 0 && !run->supervisor.ended_by &&
	       !run->supervisor.failed;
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
	bool discard = supervisor->failed && !run->collecting->milestones.measuring_since_ns &&
		       !run->collecting->milestones.has_barrier;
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
	run->keeps_collectors =
		!supervisor->failed && !supervisor->ended_by && collecting_keep(run->collecting);
	if (!run->keeps_collectors)
		collecting_end(run->collecting);
	if (!run->workload.pid)
		relay_finish(&run->relay);
	collecting_drain(run->collecting);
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
	if (run->equipment->series == SERIES_WITH_COMMANDS)
		profile_close_files(run->equipment->profile);
	if (run->keeps_collectors)
		collecting_idle(run->collecting);
	relay_free(&run->relay);
	tasks_free(run->supervisor.tasks);
	buffer_free(&run->profile_note);
}

int run_with(struct equipment *equipment, struct collector_specs *specs, pid_t service)
{
	const struct config *config = equipment->config;
	struct run run = {config, equipment, .workload = WORKLOAD_NONE, .relay = RELAY_NONE};
	struct supervisor *supervisor = &run.supervisor;
	int status = config->workload.count > 0
			     ? workload_check(&config->workload, &equipment->workload_user)
			     : 0;

	if (status != 0)
		return status;
	*supervisor = (struct supervisor){
		.config = config,
		.workload = &run.workload,
		.relay = &run.relay,
		.owned = {.pid = (pid_t)config->pid, .service = service},
		.signals = equipment->signals,
	};
	supervisor->failed = begin(&run, specs) < 0;
	measure(&run);
	end(&run);
	status = exit_status(&run);
	if (supervisor_owes_sigint(supervisor)) {
		collecting_end(run.collecting);
		starter_close(&equipment->starter);
		proc_die_of(SIGINT);
	}
	/* Such a thread may wake at any time, and use the queues and the config. */
	if (run.has_stuck_thread ||
	    (!run.keeps_collectors && !equipment_drop_collectors(equipment)))
		_exit(status);
	release(&run);
	return status;
}

int run_execute(const struct config *config, struct collector_specs *specs)
{
	struct equipment equipment = {.config = config};
	int status = EXIT_RUN_FAILED;

	if (equipment_open(&equipment) == 0) {
		equipment_review(&equipment, false);
		status = run_with(&equipment, specs, 0);
	}
	equipment_close(&equipment);
	return status;
}
