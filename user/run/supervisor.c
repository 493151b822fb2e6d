#include "run/supervisor.h"

#include <poll.h>
#include <signal.h>
#include <string.h>
#include <sys/eventfd.h>
#include <sys/signalfd.h>

#include "base/clock.h"
#include "base/log.h"
#include "base/memory.h"
#include "base/number.h"
#include "base/proc.h"
#include "event/notice.h"
#include "mask/mask.h"

#define WORKLOAD_PATIENCE_NS (5 * SECOND)
/*
 * A short delay before the workload, so that the samples that made the lock can end and be
 * recorded.
 */
#define WORKLOAD_DELAY_NS (25 * MS)

static bool workload_runs(const struct supervisor *supervisor)
{
	return supervisor->workload->started && supervisor->workload->pid;
}

static void send_workload(struct supervisor *supervisor, enum edge edge, pid_t pid)
{
	AUTO_FREE char *line = mask_words(&supervisor->config->workload);
	struct event event = {
		.type = EVENT_WORKLOAD,
		.collector = NO_COLLECTOR,
		.workload = {edge, pid,
			     edge == EDGE_END ? supervisor->workload->status : NO_STATUS},
		.text = line,
	};

	/* The time is that of the start itself, however long the reading before it has taken. */
	if (edge == EDGE_BEGIN)
		edges_read(&supervisor->edges, CAUSE_START, clock_now_ns());
	event_stamp(&event);
	event_queue_push(supervisor->input, &event);
	if (edge == EDGE_END)
		edges_read(&supervisor->edges, CAUSE_END, event.time_ns);
}

static void follow_tasks(struct supervisor *supervisor)
{
	int error = tasks_begin(supervisor->tasks, supervisor->owned);

	if (error < 0)
		notice_send(supervisor->input, NO_COLLECTOR, "can't follow the processes: %s",
			    strerror(-error));
	supervisor->failed |= error < 0 && supervisor->config->tasks == TASKS_ALWAYS;
	error = profile_begin(supervisor->profile);
	if (error < 0)
		notice_send(supervisor->input, NO_COLLECTOR, "can't sample stacks: %s",
			    strerror(-error));
}

void supervisor_end_tasks(struct supervisor *supervisor, int64_t wall_ns)
{
	profile_stop(supervisor->profile);
	tasks_end(supervisor->tasks, wall_ns);
	profile_end(supervisor->profile);
}

static void start_workload(struct supervisor *supervisor)
{
	supervisor->workload_due_ns = NEVER;
	progress_yield_to_workload(supervisor->progress);
	if (supervisor->spares_workload)
		outlets_await_disk(supervisor->outlets);
	follow_tasks(supervisor);
	send_workload(supervisor, EDGE_BEGIN, supervisor->workload->pid);
	workload_start(supervisor->workload, supervisor->collectors->held.guardian.pid);
}

static void send_cost(const struct supervisor *supervisor, pid_t pid)
{
	json_auto_t *json = workload_cost_json(&supervisor->workload->cost, pid);
	AUTO_FREE char *text = json_dumps(json, JSON_COMPACT);

	event_send_now(supervisor->input, (struct event){.type = EVENT_COST,
							 .collector = NO_COLLECTOR,
							 .data = text,
							 .size = strlen(text)});
}

static void end_measuring(const struct supervisor *supervisor)
{
	bool is_interrupted = supervisor->ended_by && (supervisor->workload->status > 128 ||
						       supervisor->ended_by != SIGINT);
	int64_t last_ns = clock_now_ns() + (is_interrupted ? 0 : supervisor->config->after_ns);

	if (is_interrupted && !supervisor->has_short_rows)
		timing_interrupt(supervisor->timing);
	else if (supervisor->cutter)
		cutter_finish(supervisor->cutter, last_ns);
	else
		timing_finish(supervisor->timing, last_ns);
}

static void reap_workload(struct supervisor *supervisor)
{
	pid_t pid = supervisor->workload->pid;

	workload_reap(supervisor->workload);
	send_workload(supervisor, EDGE_END, pid);
	supervisor->workload->cost.interrupted |= supervisor->ended_by != 0;
	if (supervisor->workload->has_cost)
		send_cost(supervisor, pid);
	if (supervisor->timing && !supervisor->config->capture)
		end_measuring(supervisor);
	supervisor_end_tasks(supervisor, supervisor->workload->has_cost
						 ? supervisor->workload->cost.wall_ns
						 : 0);
	/* A benchmark prints its results last, and the last row must not end before they come. */
	if (supervisor->timing && supervisor->config->capture) {
		relay_finish(supervisor->relay);
		end_measuring(supervisor);
	}
}

void supervisor_take_recorded(struct supervisor *supervisor)
{
	struct event *event;

	for (; (event = event_queue_pop(supervisor->recorded)); free(event)) {
		first_values_feed(supervisor->first_values, event);
		/* Drops in this queue only mean lines not shown; the run itself lost nothing. */
		if (event->type != EVENT_LOST || event->lost.where != LOSS_READER)
			supervisor->failed |= progress_show(supervisor->progress, event);
	}
}

static void take_milestones(struct supervisor *supervisor)
{
	struct milestones *milestones = supervisor->milestones;
	bool has_launches = false;
	eventfd_t ignored;

	eventfd_read(milestones->fd, &ignored);
	for (int i = 0; i < supervisor->collectors->count; i++) {
		pid_t pid = atomic_exchange(&milestones->launched[i], 0);

		if (pid)
			collectors_note_launch(supervisor->collectors, i, pid);
		has_launches |= pid != 0;
	}
	if (has_launches)
		collectors_save(supervisor->collectors);
	if (milestones->measuring_since_ns && supervisor->config->workload.count == 0)
		follow_tasks(supervisor);
	if (milestones->measuring_since_ns && supervisor->workload->pid &&
	    !supervisor->workload->started && !supervisor->ended_by)
		supervisor->workload_due_ns = milestones->measuring_since_ns +
					      (supervisor->has_short_rows ? 0 : WORKLOAD_DELAY_NS) +
					      supervisor->config->before_ns;
}

static void suspend(struct supervisor *supervisor)
{
	if (supervisor->timing)
		timing_pause(supervisor->timing, true);
	log_status("");
	raise(SIGSTOP);
	if (supervisor->timing)
		timing_pause(supervisor->timing, false);
}

/* What a cut trial left running would disturb the next one. */
static void pass_signal_on(const struct supervisor *supervisor, int number)
{
	if (supervisor->config->is_trial)
		workload_signal_tree(supervisor->workload, number);
	else
		workload_signal(supervisor->workload, number);
}

/* The workload decides what a signal means, so the run ends only when the workload does. */
static void take_ending_signal(struct supervisor *supervisor, int number, bool is_from_terminal)
{
	bool runs = workload_runs(supervisor);

	supervisor->owes_sigint |=
		number == SIGINT && !runs && (is_from_terminal || !supervisor->workload->started);
	/* A program ignores Ctrl-C while it waits for a child, which then takes it. */
	if (!runs || number == SIGINT || number == SIGQUIT ||
	    !proc_ignores(supervisor->workload->pid, number))
		supervisor->ended_by = number;
	supervisor->workload_due_ns = NEVER;
	/* Only a hangup does not reach the terminal's whole job. */
	if (!is_from_terminal || number == SIGHUP)
		pass_signal_on(supervisor, number);
	if (!runs && supervisor->timing)
		timing_interrupt(supervisor->timing);
}

/* Returns whether there was one. */
static bool take_signal(struct supervisor *supervisor)
{
	struct signalfd_siginfo info;

	if (read(supervisor->signals, &info, sizeof(info)) != sizeof(info))
		return false;
	if (info.ssi_signo == SIGTSTP)
		suspend(supervisor);
	else if (info.ssi_signo != SIGUSR1)
		take_ending_signal(supervisor, (int)info.ssi_signo, info.ssi_code == SI_KERNEL);
	else if (supervisor->timing)
		outlets_snapshot(supervisor->outlets);
	return true;
}

void supervisor_run(struct supervisor *supervisor)
{
	enum {
		DONE,
		SIGNALS,
		RECORDED,
		MILESTONES,
		WORKLOAD
	};

	supervisor->workload_due_ns = NEVER;
	for (;;) {
		struct pollfd sources[] = {
			[DONE] = {.fd = timing_done_fd(supervisor->timing), .events = POLLIN},
			[SIGNALS] = {.fd = supervisor->signals, .events = POLLIN},
			[RECORDED] = {.fd = event_queue_fd(supervisor->recorded), .events = POLLIN},
			[MILESTONES] = {.fd = supervisor->milestones->fd, .events = POLLIN},
			[WORKLOAD] = {.fd = workload_runs(supervisor) ? supervisor->workload->pidfd
								      : -1,
				      .events = POLLIN},
		};

		poll(sources, COUNT_OF(sources), clock_timeout_ms(supervisor->workload_due_ns));
		if (sources[DONE].revents)
			return;
		if (sources[SIGNALS].revents)
			take_signal(supervisor);
		if (sources[RECORDED].revents)
			supervisor_take_recorded(supervisor);
		if (sources[MILESTONES].revents)
			take_milestones(supervisor);
		if (supervisor->milestones->is_cut)
			return;
		if (supervisor->failed)
			timing_interrupt(supervisor->timing);
		else if (supervisor->workload_due_ns <= clock_now_ns())
			start_workload(supervisor);
		if (sources[WORKLOAD].revents)
			reap_workload(supervisor);
	}
}

/* Returns whether it has ended. */
static bool await_workload(struct supervisor *supervisor, int64_t until_ns)
{
	struct pollfd sources[] = {{.fd = supervisor->workload->pidfd, .events = POLLIN},
				   {.fd = supervisor->signals, .events = POLLIN}};

	while (poll(sources, COUNT_OF(sources), clock_timeout_ms(until_ns)) != 0 &&
	       !sources[0].revents)
		take_signal(supervisor);
	return sources[0].revents;
}

static bool has_set_length(const struct supervisor *supervisor)
{
	return supervisor->config->sync.measure_count || supervisor->config->sync.measure_ns;
}

bool supervisor_is_cut_short(const struct supervisor *supervisor)
{
	return supervisor->milestones->all_have_ended &&
	       (has_set_length(supervisor) || supervisor->config->workload.count > 0);
}

void supervisor_end_workload(struct supervisor *supervisor)
{
	bool is_cut_short = supervisor_is_cut_short(supervisor);
	bool is_due = has_set_length(supervisor) && !is_cut_short && !supervisor->failed;

	if (!workload_runs(supervisor))
		return;
	supervisor->workload->cost.outlasted = true;
	if (is_cut_short && !await_workload(supervisor, 0))
		log_line("nothing is measured any more; the workload is left to finish");
	if (is_due && !await_workload(supervisor, 0)) {
		log_line("the measured part is over, so the workload is sent SIGTERM");
		supervisor->workload->cost.interrupted = true;
		workload_signal_tree(supervisor->workload, SIGTERM);
	}
	/* Even if the measuring failed, let the user's workload finish. */
	if (!await_workload(supervisor, is_due ? clock_now_ns() + WORKLOAD_PATIENCE_NS : NEVER)) {
		log_line("the workload is still running %d s later, so it is sent SIGKILL",
			 (int)(WORKLOAD_PATIENCE_NS / SECOND));
		workload_signal_tree(supervisor->workload, SIGKILL);
	}
	reap_workload(supervisor);
}

bool supervisor_owes_sigint(struct supervisor *supervisor)
{
	while (take_signal(supervisor))
		continue;
	return supervisor->config->workload.count > 0 &&
	       (supervisor->owes_sigint ||
		(supervisor->ended_by && supervisor->workload->cost.signal == SIGINT));
}
