#include "run/collecting.h"

#include <string.h>
#include <sys/eventfd.h>

#include "base/clock.h"
#include "base/log.h"
#include "base/memory.h"
#include "run/workload_cgroups.h"

#define INPUT_BYTES (128 << 20)
#define RECORDED_BYTES (8 << 20)

static bool measures_workload_cgroup(const struct collecting *collecting)
{
	const struct collector_specs *specs = collecting->specs;

	for (const struct collector_spec *spec = specs->at; spec < specs->at + specs->count; spec++)
		if (spec->source && spec->source->wants_workload_cgroup &&
		    spec->first.argv.count == 1)
			return collecting->config->workload.count > 0;
	return false;
}

/* What the user has typed may name the trial, or something that --prepare or a service makes. */
static bool may_depend_on_trial(const struct config *config, enum series series)
{
	ARRAY_EACH (asked, config->collectors) {
		const char *typed = asked->command ?: asked->poll ?: asked->scrape ?: asked->args;

		if (typed && !config->has_default_set &&
		    (series == SERIES_WITH_COMMANDS || strstr(typed, "LOCKSTEP_")))
			return true;
	}
	return false;
}

/* Each of its samples must cover one row, and hold nothing from before that. */
static bool can_be_cut(const struct collector_spec *spec)
{
	return spec->every == 1 && !spec->first.drive->traits.is_passive && !spec->pid &&
	       !spec->leader_only && spec->watch.count == 0;
}

static enum lifetime choose_lifetime(const struct collecting *collecting, enum series series)
{
	const struct config *config = collecting->config;
	const struct collector_specs *specs = collecting->specs;

	if (series == SERIES_NONE || config->control.pin || may_depend_on_trial(config, series))
		return LIFE_ONE_RUN;
	if (specs->has_short_rows)
		return LIFE_RESTING;
	/*
	 * A later run's workload starts later in its first row, which -n and -d would take from it.
	 * Between two runs, no held.json would tell `recover` of a frozen cgroup.
	 */
	if (!config_allows_short_rows(config) || config->control.hold != HOLD_SIGNAL ||
	    measures_workload_cgroup(collecting))
		return LIFE_ONE_RUN;
	for (int i = 0; i < specs->count; i++)
		if (!can_be_cut(&specs->at[i]))
			return LIFE_ONE_RUN;
	return LIFE_RUNNING;
}

/* Idle states are part of the latency, turbo and power that are measured, so auto leaves them. */
static int stay_awake(struct collecting *collecting)
{
	collecting->awake = (enum stay_awake)collecting->config->stay_awake;
	if (collecting->awake == AWAKE_AUTO || collecting->awake == AWAKE_NEVER) {
		collecting->awake = AWAKE_NEVER;
		return 0;
	}
	collecting->awake_fd = stay_awake_open();
	if (collecting->awake_fd < 0)
		return log_fail(collecting->awake_fd,
				"--stay-awake needs /dev/cpu_dma_latency: %s; run as root with "
				"sudo, or leave it out",
				strerror(-collecting->awake_fd));
	if (collecting->awake == AWAKE_ALWAYS)
		stay_awake_set(collecting->awake_fd, true);
	return 0;
}

int collecting_open(const struct config *config, struct collector_specs *specs, enum series series,
		    struct collecting **out)
{
	struct collecting *collecting = *out = xcalloc(1, sizeof(*collecting));

	collecting->config = config;
	collecting->specs = specs;
	collecting->lifetime = choose_lifetime(collecting, series);
	collecting->awake_fd = collecting->scope_fd = -1;
	collecting->input = event_queue_new(INPUT_BYTES, LOSS_RECORDER);
	collecting->recorded = event_queue_new(RECORDED_BYTES, LOSS_READER);
	collecting->progress = progress_new(config, specs);
	collecting->first_values = first_values_new(specs);
	collecting->milestones.fd = eventfd(0, EFD_CLOEXEC | EFD_NONBLOCK);
	if (collecting->lifetime == LIFE_RUNNING)
		collecting->cutter = cutter_new(&collecting->milestones);
	return collectors_open(&collecting->collectors, &config->control, specs->at, specs->count,
			       config_has_workload_or_pid(config))
		       ?: stay_awake(collecting);
}

/* Tells the guardian and held.json about the workload's cgroups before they exist. */
int collecting_guard(struct collecting *collecting, int directory, const char *path)
{
	struct collectors *collectors = &collecting->collectors;

	if (collectors->guardian >= 0) {
		collectors_serve_next(collectors, directory);
		return 0;
	}
	if (measures_workload_cgroup(collecting))
		collecting->scope_fd = workload_cgroups_choose(&collectors->held,
							       collecting->config->has_default_set);
	return collectors_guard(collectors, directory, path);
}

static struct sync_setup describe_sync(const struct collecting *collecting)
{
	struct sync_setup sync = collecting->config->sync;

	sync.starts_at_once = config_starts_at_once(collecting->config);
	sync.has_short_rows = collecting->specs->has_short_rows;
	sync.needed_ns = collecting->specs->needed_ns;
	sync.assumed_ns = collecting->specs->assumed_ns;
	sync.is_cut = collecting->cutter != NULL;
	return sync;
}

int collecting_start(struct collecting *collecting, bool realtime, bool has_idle_states)
{
	const struct config *config = collecting->config;
	struct collectors *collectors = &collecting->collectors;
	/* Without real-time priority, a late wake-up more likely waited for a CPU. */
	bool could_stay_awake = config->stay_awake == AWAKE_AUTO && realtime && has_idle_states;
	struct timing_setup timing = {
		.collectors = collectors,
		.milestones = &collecting->milestones,
		.sync = describe_sync(collecting),
		.realtime = realtime,
		.is_memory_locked = collecting->is_memory_locked,
		.awake_fd = collecting->awake == AWAKE_BARRIER ? collecting->awake_fd : -1,
		.slow_wake_ns = could_stay_awake ? config->tolerance_ns / 2 : NEVER,
	};
	int error;

	if (collecting->timing)
		return 0;
	collecting->is_memory_locked = true;
	timing.capture = collecting->capture =
		capture_new(collectors->at, collectors->count, collecting->input);
	error = capture_start(collecting->capture);
	if (error < 0)
		return log_fail(error, "can't start the capture thread: %s", strerror(-error));
	return collectors_start_threads(collectors) ?: timing_start(&timing, &collecting->timing);
}

bool collecting_stop_timing(struct collecting *collecting)
{
	struct timing *timing = collecting->timing;

	if (!timing)
		return false;
	collecting->timing = NULL;
	timing_interrupt(timing);
	return timing_join(timing) == SYNC_FAILED;
}

bool collecting_keep(struct collecting *collecting)
{
	bool can = collecting->lifetime == LIFE_RESTING
			   ? collectors_are_at_rest(&collecting->collectors)
			   : collecting->timing != NULL;

	if (can)
		collectors_leave_run(&collecting->collectors);
	return can;
}

void collecting_end(struct collecting *collecting)
{
	collecting_stop_timing(collecting);
	collectors_end(&collecting->collectors);
	close_fd(&collecting->awake_fd);
	close_fd(&collecting->scope_fd);
}

void collecting_drain(struct collecting *collecting)
{
	if (collecting->timing)
		return;
	capture_finish(collecting->capture);
	collecting->capture = NULL;
}

void collecting_idle(struct collecting *collecting)
{
	if (collecting->cutter)
		recorder_start(&(struct recorder_setup){collecting->config, collecting->specs,
							collecting->input,
							.progress = collecting->recorded,
							.cutter = collecting->cutter},
			       &collecting->idle_recorder);
}

static void end_idling(struct collecting *collecting)
{
	if (collecting->idle_recorder)
		recorder_finish(collecting->idle_recorder, END_COMPLETE);
	collecting->idle_recorder = NULL;
}

/* The source for --capture is the last. */
static bool renew_capture(struct collecting *collecting)
{
	first_values_free(collecting->first_values);
	collecting->first_values = first_values_new(collecting->specs);
	return collector_observe_anew(&collecting->collectors.at[collecting->specs->count - 1]) ==
	       0;
}

bool collecting_resume(struct collecting *collecting, bool follows_other_work)
{
	struct milestones *milestones = &collecting->milestones;

	end_idling(collecting);
	milestones->measuring_since_ns = 0;
	milestones->has_barrier = milestones->is_cut = false;
	if (collecting->config->capture)
		return renew_capture(collecting);
	if (collecting->cutter && follows_other_work)
		cutter_note_other_work(collecting->cutter);
	return !collecting->cutter || cutter_can_go_on(collecting->cutter);
}

bool collecting_free(struct collecting *collecting)
{
	if (!collecting)
		return true;
	collecting_end(collecting);
	collecting_drain(collecting);
	end_idling(collecting);
	if (collectors_have_stuck_thread(&collecting->collectors))
		return false;
	collectors_close(&collecting->collectors);
	cutter_free(collecting->cutter);
	progress_free(collecting->progress);
	first_values_free(collecting->first_values);
	event_queue_free(collecting->input);
	event_queue_free(collecting->recorded);
	close_fd(&collecting->milestones.fd);
	free(collecting);
	return true;
}
